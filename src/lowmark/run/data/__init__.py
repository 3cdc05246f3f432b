"""Cases and labels, read from users' tables and checked."""
