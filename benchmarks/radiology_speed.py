"""CPU time of the radiology check on a 200-word report, and how it grows with length.

python benchmarks/radiology_speed.py
"""

import time

import lowmark
from lowmark.radiology.scorer import radiology

SOURCE = "Acute PE in the right lower lobe. Small left effusion. 7 mm nodule in the left upper lobe. Heart normal."
FINDINGS = """Pulmonary arteries: There is a filling defect in the right lower lobe pulmonary artery, consistent
with acute embolism. The main pulmonary artery is normal in caliber.
Lungs: A 7 mm solid nodule is seen in the left upper lobe. No consolidation, mass or ground-glass opacity. The central
airways are patent.
Pleura: There is a small left pleural effusion. No pneumothorax or pleural thickening is identified.
Heart: Normal in size, without evidence of right heart strain. No pericardial effusion. The coronary arteries
are normal.
Mediastinum: No enlarged lymph nodes. The thoracic aorta is normal in course and caliber, with no aneurysm or
dissection.
Upper abdomen: The visualized liver, spleen and adrenal glands are unremarkable. There is no free fluid.
Bones: No acute fracture or suspicious osseous lesion. The soft tissues of the chest wall are within normal limits.
"""
REPORT = """CT PULMONARY ANGIOGRAM
INDICATION: Shortness of breath and pleuritic chest pain.
TECHNIQUE: Axial images of the chest were obtained after intravenous contrast, with coronal and sagittal reformats.
FINDINGS:
{}IMPRESSION:
1. Acute right lower lobe pulmonary embolism, without right heart strain.
2. Small left pleural effusion.
3. Left upper lobe nodule of 7 mm. Follow-up CT in 6 to 12 months is recommended.
"""


def cost(times: int, repeats: int) -> tuple[int, float]:
    """Words, and the least CPU milliseconds of five rounds. Each copy of the findings has other sizes."""
    output = REPORT.format("".join(FINDINGS.replace("7 mm", f"{7 + n} mm") for n in range(times)))
    case = lowmark.Case("1", input=SOURCE, output=output, metadata={"exam": "CT pulmonary angiogram"})
    rounds = []
    for _ in range(5):
        began = time.process_time()
        for _ in range(repeats):
            radiology(case)
        rounds.append((time.process_time() - began) * 1000 / repeats)
    return len(output.split()), min(rounds)


if __name__ == "__main__":
    words, ms = cost(1, 100)
    print(f"{words} words: {ms:.2f} ms")
    for times in (10, 100):
        more, longer = cost(times, 3)
        print(f"{more:,} words: {longer:.1f} ms, {longer / more / (ms / words):.2f} × the time a word")
