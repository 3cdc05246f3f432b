"""How far a judge agrees with people, and what to conclude from that."""
