"""The audit reads plans as researchers write them, and runs as they were done. The plans are model-written."""

import json
import textwrap
from pathlib import Path

import pytest

import lowmark
from lowmark.testing import Reply

REPORTS = "report_generation"
NGRAM, REFERENCE, READERS = "NGRAM_ONLY", "REFERENCE_STANDARD_MISSING", "READER_STUDY_MISSING"
FAITHFULNESS, CONTAMINATION = "FAITHFULNESS_MISSING", "CONTAMINATION_UNADDRESSED"
PROMPT, MATCHING, JUDGE = "PROMPT_PROVENANCE_MISSING", "ANSWER_MATCHING_MISSING", "JUDGE_NOT_VALIDATED"

# (verdict, its severity or None where it must not appear): snippets
SNIPPETS = {
    (NGRAM, "Major"): [
        "Generated reports are compared with the originals using BLEU-1 to BLEU-4 and ROUGE-L.",
        "Metrics:\n- METEOR\n- CIDEr-D\n- BERTScore",
        "We report BLEU4 and ROUGE_L on the test split.",
        "We report BLEU. RadGraph F1 was not computed.",
        "We use ROUGE-L rather than RadGraph or CheXbert, which need a GPU.",
        "BLEU is our primary metric; RadCliQ is left to future work.",
        "| Metric | Used |\n|---|---|\n| BLEU-4 | Yes |\n| RadGraph F1 | No |\n| CheXbert | No |",
        "metrics:\n  bleu: true\n  radgraph: false",
        "The best BLEU score in each column is shown in green.",
        "The encoder was pretrained on CheXpert images. Reports are scored with BLEU and CIDEr.",
        "We computed BLEU and METEOR but did not\ncompute RadGraph F1 or CheXbert scores.",
    ],
    (NGRAM, None): [
        "We report BLEU-4 and ROUGE-L alongside RadGraph F1.",
        "Lexical: BLEU, METEOR. Clinical: F1-CheXbert (14 classes).",
        "Besides ROUGE, we compute micro-F1 over the 14 CheXpert labels.",
        "metrics: [bleu4, rouge_l, radgraph_f1, radcliq_v1]",
        "Because BLEU does not capture clinical correctness, we also report the GREEN score.",
        "We report not only BLEU but also RadCliQ.",
        "We do not use BLEU or ROUGE; radiologists count the errors.",
        "| Metric | Role |\n|---|---|\n| ROUGE-L | secondary |\n| RadGraph-F1 | primary |",
        "BLEU and F1RadGraph are computed with no text preprocessing.",
        "BLEU is reported for continuity. RadGraph F1 did not differ between the two models.",
    ],
    (REFERENCE, "Major"): [
        "Outputs are compared with text scraped from the PACS.",
        "No adjudicated reference standard was available.",
        "The reference reports were not reviewed by a radiologist.",
        "We lacked the budget for an expert reference.",
        "Reference standard: none",
        "| Item | Status |\n|---|---|\n| Gold standard | N/A |",
        "Labels were extracted automatically, without expert adjudication.",
        "A gold standard could not be established for this cohort.",
        "## Reference standard\n\nTBD\n\n## Statistics\n\nWe use the bootstrap.",
    ],
    (REFERENCE, None): [
        "The gold standard is the consensus of two thoracic radiologists.",
        "Disagreements on the reference were adjudicated by a third, senior radiologist.",
        "Ground truth was established by a panel of three board-certified radiologists.",
        "Reference reports were written by attending radiologists.",
        "Each output is compared against an expert-annotated reference report.",
        "reference_standard: consensus of 2 radiologists",
        "Two radiologists with no access to the model's output set the reference standard.",
        "Where the readers did not agree, a third radiologist adjudicated the reference.",
        "The final report signed by the attending serves as the reference\nstandard for every examination.",
    ],
    (READERS, "Minor"): [
        "No reader study was done.",
        "A blinded reader study is beyond the scope of this work.",
        "We didn't run a blinded reader study.",
        "Neither a blinded reader study nor an external validation was performed.",
        "Two radiologists rated the reports. They were not blinded to the source.",
        "An unblinded reader study was carried out by the first author.",
        "- [x] Automatic metrics\n- [ ] Blinded reader study",
        "blinded_reader_study: no",
        "Out of scope:\n- blinded reader study\n- cost analysis",
        "This is a research prototype, and is not intended for clinical use.",
        "We make no claim of readiness for clinical deployment.",
        "The manuscript was submitted for double-blind review.",
    ],
    (READERS, "Major"): [
        "The model is ready for clinical deployment.",
        "The system is intended for clinical use in the emergency department. No reader study is planned.",
        "We will deploy the model in routine clinical practice to draft chest X-ray reports.",
        "Intended use: drafting reports in the radiology workflow for patient care.",
        "Although no reader study was done, these results support clinical use.",
    ],
    (READERS, None): [
        "Three masked radiologists graded 200 reports.",
        "We conduct a blinded reader study with five radiologists.",
        "Four radiologists, blinded to the source of each report, rated them on a 5-point Likert scale.",
        "Two radiologists scored each report without knowing whether a human or the model wrote it.",
        "Radiologists who were unaware of the report's origin ranked the drafts.",
        "## Reader study\n- 3 radiologists\n- blinded to model identity\n- 150 cases each",
        "reader_study:\n  readers: 4\n  blinded: true",
        "Six radiologists will review the reports. They will be blinded to their source.",
        "A blinded reader study found no difference between model and resident reports.",
        "Residents not involved in development took part in a blinded\nreader study.",
        "| Component | Design |\n|---|---|\n| Human evaluation | 3 radiologists, blinded, random order |",
    ],
    (FAITHFULNESS, "Major"): [
        "We report accuracy and F1 with 95% confidence intervals.",
        "Hallucinations were not assessed.",
        "We do not evaluate faithfulness, groundedness or hallucination.",
        "Hallucination analysis is deferred to a follow-up study.",
        "Hallucination testing: not planned",
        "We were unable to measure the hallucination rate.",
        "Large language models are known to hallucinate. We report accuracy.",
        "The false-premise test was dropped for lack of time.",
    ],
    (FAITHFULNESS, None): [
        "Groundedness is scored for each sentence.",
        "We measure the hallucination rate per report.",
        "We add 100 false-premise questions about findings that are not in the image.",
        "Factual consistency with the source findings is assessed claim by claim.",
        "Raters count fabricated findings and omissions.",
        "We check that reports contain no hallucinated findings.",
        "| Endpoint | Measure |\n|---|---|\n| Faithfulness | share of supported claims |",
        "No fine-tuning was done, and faithfulness was evaluated on all cases.",
        "We count statements that are not supported by the image (hallucinations).",
    ],
    (CONTAMINATION, "Major"): [
        "We evaluate on the MIMIC-CXR test split.",
        "Datasets: VQA-RAD, SLAKE and PathVQA.",
        "The model is tested on Open-i (Indiana University).",
        "benchmarks:\n  - medqa\n  - pubmedqa",
        "We use PMC-VQA. We did not check for data contamination.",
        "We use MedQA. The model's training cutoff is unknown.",
        "We use SLAKE, with a probability cutoff of 0.5 for a positive answer.",
        "MIMIC-CXR-JPG is used. Contamination cannot be ruled out.",
        "We test on VQA-RAD, without a held-out set or a contamination probe.",
        "We use PathVQA, and train a linear probe on the frozen features.",
    ],
    (CONTAMINATION, None): [
        "We evaluate on 400 consecutive examinations from our own hospital, using OpenAI's API.",
        "We use MedQA, and add questions written after the model's knowledge cutoff.",
        "Besides MIMIC-CXR, we test on a private held-out set from our institution.",
        "For VQA-RAD we run a contamination probe with paraphrased questions.",
        "SLAKE is supplemented by cases acquired after the training cut-off (October 2023).",
        "dataset: PubMedQA\ntraining_cutoff: 2018-12\ncontamination_check: 13-gram overlap",
        "We use OpenI. An n-gram overlap check found no contamination.",
        "We did not use MIMIC-CXR; all cases are from our own archive.",
        "Results on PathVQA are confirmed on a holdout set that was never made public.",
        "We use MedQA, and test for memorisation by asking the model to complete truncated questions.",
    ],
    (PROMPT, "Minor"): [
        "We query GPT-4o for each case.",
        "The prompt is given in Appendix A. Each case is run three times.",
        "The prompt is given in Appendix A, and the temperature is 0.",
        "The temperature is 0.2, and results are averaged over five runs.",
        "The prompts are proprietary and cannot be shared. Temperature was 0, with three runs per case.",
        "The prompt is in the supplement. Temperature was 0. We did not repeat the runs.",
        "The prompt is in the supplement, and we did three runs. Decoding settings were not recorded.",
    ],
    (PROMPT, None): [
        "The full prompt is in Appendix B. We use temperature 0 and repeat each run three times.",
        "Prompts are released with the code; decoding is greedy; we report mean ± SD over 5 seeds.",
        "prompt: prompts/report_v3.txt\ntemperature: 0.0\ntop_p: 1\nn_runs: 3",
        "| Setting | Value |\n|---|---|\n| System prompt | Table S1 |\n| Temperature | 0.7 |\n| Repeats | 5 |",
        "The prompt template (Figure 2) was not changed. Beam search, width 4, was used in 3 independent runs.",
        "We publish the exact prompt, sample at temperature 1, and query each case in triplicate.",
    ],
    (MATCHING, "Minor"): [
        "We report accuracy on open and closed questions.",
        "No answer matching rule was specified.",
        "Cases and controls were matched for age and sex. We report accuracy.",
        "Images are normalised to zero mean. We report accuracy.",
        "Answer matching: TBD",
    ],
    (MATCHING, None): [
        "Answers are scored by exact match after lower-casing and removing punctuation.",
        "An LLM judge decides whether each answer is semantically equivalent to the reference.",
        "The option letter is extracted with a regular expression and compared with the key.",
        "scoring: exact_match",
        "Free-text answers are mapped to labels with a fixed synonym list.",
        "Closed questions use exact\nmatch; open questions use token-level recall.",
        "Answers that do not exactly match the reference are counted as wrong.",
        "We do not use a judge; answers are graded by normalised string matching.",
    ],
}

PLANS = {
    "complete prose": (
        REPORTS,
        """
        We will evaluate a vision-language model that drafts chest radiograph reports for clinical use. The model
        is tested on MIMIC-CXR and on 600 examinations from our hospital, all acquired after the model's training
        cutoff. No patient appears in both development and test data. Two thoracic radiologists write the reference
        standard, and a third adjudicates where they do not agree.

        Since BLEU and ROUGE-L do not reflect clinical accuracy, the primary endpoint is RadGraph F1. Three
        radiologists, blinded to the source of each report, grade 200 pairs and count hallucinated findings. The
        prompt is reproduced in Appendix A. We decode at temperature 0 and repeat each run three times.
        """,
        {},
    ),
    "complete protocol": (
        "vqa",
        """
        task: visual question answering
        datasets:
          - VQA-RAD
          - in-house held-out set (n=300, never published)
        fine_tuning: none
        inference:
          prompt: appendix/prompt.txt
          temperature: 0
          runs: 5
        scoring:
          closed: exact match after normalisation
          open: LLM judge
        robustness:
          - false-premise questions (n=80)
        """,
        {},
    ),
    "complete table": (
        "classification",
        """
        # Triage of referral letters

        | Item | Plan |
        |---|---|
        | Data | PubMedQA, and 500 private letters dated after the knowledge cutoff |
        | Exclusions | None |
        | Prompt | Zero-shot, given verbatim in the supplement |
        | Decoding | Greedy |
        | Repeated runs | 3 |
        | Answer matching | Exact match on the label; no partial credit |
        """,
        {},
    ),
    "overlap alone": (
        REPORTS,
        """
        We fine-tune a 7B model and evaluate it on MIMIC-CXR with BLEU-4, METEOR and CIDEr. It beats the state
        of the art, and is ready for clinical deployment.
        """,
        {**dict.fromkeys([NGRAM, REFERENCE, READERS, FAITHFULNESS, CONTAMINATION], "Major"), PROMPT: "Minor"},
    ),
    "honest limitations": (
        REPORTS,
        """
        ## Methods
        Reports for 300 local CT scans are scored with ROUGE-L and RadGraph F1 against an adjudicated reference.
        The prompt is in Appendix 1; temperature is 0; we average three runs.

        ## Limitations
        We did not perform:
        - a blinded reader study
        - any hallucination analysis
        """,
        {READERS: "Minor", FAITHFULNESS: "Major"},
    ),
    "a leaderboard": (
        "vqa",
        """
        * Benchmarks: SLAKE, PathVQA
        * Metric: accuracy
        * Contamination check: none
        * Hallucination test: not done
        """,
        {CONTAMINATION: "Major", FAITHFULNESS: "Major", PROMPT: "Minor", MATCHING: "Minor"},
    ),
}


def found(plan, task=REPORTS, **options):
    """The severity of each verdict."""
    options.setdefault("out", "audit.json")
    lowmark.audit(plan, task=task, **options)
    return {claim["verdict"]: claim["severity"] for claim in json.loads(Path(options["out"]).read_text())["claims"]}


@pytest.mark.parametrize(
    ("verdict", "severity", "text"),
    [(*expected, text) for expected, texts in SNIPPETS.items() for text in texts],
)
def test_a_snippet(write, verdict, severity, text):
    assert found(write("plan.md", text), "vqa" if verdict == MATCHING else REPORTS).get(verdict) == severity


@pytest.mark.parametrize("width", [None, 50], ids=["as written", "in a narrow column"])
@pytest.mark.parametrize("name", PLANS)
def test_a_whole_plan(write, name, width):
    task, text, expected = PLANS[name]
    if width:
        lines = textwrap.dedent(text).splitlines()
        text = "\n".join(line if line.startswith("|") else textwrap.fill(line, width) for line in lines)
    assert found(write("plan.md", text), task) == expected


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        (REPORTS, {NGRAM, REFERENCE, READERS, FAITHFULNESS, CONTAMINATION, PROMPT}),
        ("vqa", {FAITHFULNESS, CONTAMINATION, PROMPT, MATCHING}),
        ("classification", {CONTAMINATION, PROMPT, MATCHING}),
    ],
)
def test_each_task_has_its_own_verdicts(write, task, expected):
    assert set(found(write("plan.md", "We report BLEU on MedQA."), task)) == expected


def test_the_json_and_the_exit_codes(write, cli):
    write("plan.md", "# Plan\n\nWe report BLEU on MIMIC-CXR.\n")
    done = cli("audit", "plan.md", "--task", REPORTS, "--json", "--out", "out.json")
    said = json.loads(done.stdout)
    assert (done.exit_code, said) == (0, json.loads(Path("out.json").read_text()))
    assert said["summary"] == {"n_claims": 6, "n_major": 4, "verdict": "MAJOR_CANDIDATE"}
    assert all(claim[key] for claim in said["claims"] for key in ("verdict", "severity", "detail", "where"))
    assert cli("audit", "plan.md", "--task", REPORTS, "--strict").exit_code == 1


def test_a_minor_claim_passes_a_strict_audit(write, cli):
    done = cli("audit", write("plan.md", "We report accuracy."), "--task", "classification", "--strict", "--json")
    assert (done.exit_code, json.loads(done.stdout)["summary"]) == (0, {"n_claims": 2, "n_major": 0, "verdict": "OK"})


def test_clinical_use_can_be_claimed_for_a_plan(write):
    assert found(write("plan.md", "We report RadGraph F1."), clinical_use=True)[READERS] == "Major"


@pytest.mark.parametrize("plan", ["absent.md", "empty.md", "folder"])
def test_what_is_no_plan_is_refused_by_name(write, cli, plan):
    write("empty.md", "")
    Path("folder").mkdir()
    done = cli("audit", plan, "--task", "classification", "--strict")
    assert (done.exit_code, plan in done.output) == (2, True)


def test_an_unknown_task_is_refused(write):
    with pytest.raises(lowmark.InputError, match="report_generation"):
        lowmark.audit(write("plan.md", "We report BLEU."), task="reports")


CASES = [
    {"id": f"c{n}", "input": text, "output": text, "reference": text, "said": "good"}
    for n, text in enumerate(["Large right pneumothorax.", "No pleural effusion.", "Heart size is normal."])
]
OVERLAP = {"scorers": [{"id": "overlap", "uses": "surface_overlap"}]}


@pytest.mark.parametrize(
    ("config", "task", "verdict", "severity"),
    [
        (OVERLAP, REPORTS, NGRAM, "Major"),
        (OVERLAP, REPORTS, FAITHFULNESS, "Major"),
        (OVERLAP, "vqa", MATCHING, "Minor"),
        ("radiology", REPORTS, NGRAM, None),
        ("radiology", REPORTS, REFERENCE, "Major"),
        ("radiology", REPORTS, READERS, "Minor"),
        ("radiology", REPORTS, PROMPT, "Minor"),
        ("radiology", REPORTS, JUDGE, None),
        ("qa", "vqa", MATCHING, None),
        ("qa", "vqa", FAITHFULNESS, "Major"),
        (OVERLAP | {"suite": {"reference": "adjudicated by two radiologists"}}, REPORTS, REFERENCE, None),
        (OVERLAP | {"suite": {"reference": "not adjudicated"}}, REPORTS, REFERENCE, "Major"),
        (OVERLAP | {"suite": {"name": "MIMIC-CXR", "split": "test"}}, REPORTS, CONTAMINATION, "Major"),
        (OVERLAP | {"suite": {"origin": "VQA-RAD"}}, "vqa", CONTAMINATION, "Major"),
        (OVERLAP | {"suite": {"name": "MIMIC-CXR", "split": "held-out"}}, REPORTS, CONTAMINATION, None),
        (OVERLAP | {"suite": {"name": "House chest set"}}, REPORTS, CONTAMINATION, None),
    ],
)
def test_a_run_is_audited_for_what_it_did(config, task, verdict, severity):
    assert found(lowmark.evaluate(config, CASES, out="run").path, task).get(verdict) == severity


def test_false_premises_in_a_run_are_a_faithfulness_test():
    trap = {"id": "trap", "input": "Which rib is broken?", "output": "I don't know.", "false_premise": True}
    assert FAITHFULNESS not in found(lowmark.evaluate("qa", [*CASES, trap]), "vqa")


def test_a_judge_that_never_ran_counts_for_nothing(serve):
    judge = serve("Never asked.").judge()
    config = {"scorers": [*OVERLAP["scorers"], {"id": "errors", "judge": judge, "rubric": "errors"}]}
    verdicts = found(lowmark.evaluate(config, CASES, no_judge=True))
    assert (verdicts.get(NGRAM), verdicts.get(FAITHFULNESS), verdicts.get(JUDGE)) == ("Major", "Major", None)


def test_a_judge_is_flagged_until_it_is_compared_with_labels(serve):
    config = {
        "scorers": [{"id": "j", "judge": serve(Reply.level("good")).judge(), "rubric": "faithfulness"}],
        "human_scales": [{"name": "h", "levels": ["poor", "fair", "good", "excellent"]}],
        "agreements": [{"name": "a", "a": "j", "b": "human:h"}],
    }
    verdicts = found(lowmark.evaluate(config, CASES, out="run"))
    assert (verdicts.get(JUDGE), verdicts.get(FAITHFULNESS)) == ("Major", None)
    labels = [{"id": case["id"], "level": "good"} for case in CASES]
    assert JUDGE not in found(lowmark.evaluate(config, CASES, labels=labels))
    lowmark.agree("run", labels=labels)
    assert JUDGE not in found("run")


@pytest.mark.parametrize(
    ("params", "runs", "severity"), [({"temperature": 0}, 2, None), ({"temperature": 0}, 1, "Minor"), ({}, 2, "Minor")]
)
def test_a_models_provenance_needs_its_settings_and_repeats(serve, write, params, runs, severity):
    model, prompt = serve("No pleural effusion.").judge(params=params), write("ask.jinja", "Report on {{ input }}")
    run = lowmark.evaluate(OVERLAP, CASES, model=model, prompt=prompt, runs=runs)
    assert found(run).get(PROMPT) == severity
