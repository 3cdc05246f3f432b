import base64
import gc
import io
import json
from pathlib import Path

import httpx
import pandas
import PIL.Image
import pytest

import lowmark
from lowmark.judging.llm import provider
from lowmark.testing import Reply

RUBRIC = {"question": "Is the caption right?", "levels": ["no", "yes"]}


def png(colour):
    PIL.Image.new("RGB", (8, 8), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


RED = png("red")
DATA = base64.b64encode(RED).decode()
URL = f"data:image/png;base64,{DATA}"


def part(url):
    return {"type": "image_url", "image_url": {"url": url}}


def sent(request):
    parts = [
        part
        for message in request.body["messages"]
        if isinstance(message["content"], list)
        for part in message["content"]
    ]
    assert DATA not in "".join(part.get("text", "") for part in parts)
    return [part["image_url"]["url"] for part in parts if "image_url" in part]


@pytest.fixture
def server(serve):
    return serve(Reply.level("yes"))


@pytest.fixture
def run(server, write):
    write("data/pics/red.png", RED)

    def run(row, rubric=RUBRIC, **options):
        cases = write(
            "data/c.jsonl", [{"id": "fine", "input": "?", "output": "Red."}, {"id": "x", "output": "Red!", **row}]
        )
        return lowmark.evaluate(
            {"scorers": [{"id": "j", "rubric": rubric}]}, cases, **{"judge": server.judge(), **options}
        )

    return run


@pytest.mark.parametrize(
    "row",
    [
        {"input": [{"type": "text", "text": "Colour?"}, part(URL)]},
        {"input": [{"role": "user", "content": [part("pics/red.png")]}]},
        {
            "messages": [
                {
                    "role": "user",
                    "content": [
                        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}}
                    ],
                }
            ]
        },
        {"input": "pics/red.png"},
        {"photo": "pics\\red.png"},
        {"input": "Draw.", "output": [part(URL)]},
    ],
)
def test_an_image_is_sent_as_an_image_and_kept_in_the_run(run, server, row):
    done = run(row, RUBRIC | {"may_show": ["photo"]}, out="r")
    assert sorted(map(sent, server.requests)) == [[], [URL]]
    assert ([file.read_bytes() for file in Path("r/images").iterdir()], DATA in Path("r/cases.jsonl").read_text()) == (
        [RED],
        False,
    )
    assert "data:image/jpeg" in Path("r/report.html").read_text()
    Path("data/pics/red.png").unlink()
    assert lowmark.verify(done).exit_code == 0
    next(Path("r/images").iterdir()).write_bytes(png("blue"))
    assert lowmark.verify(done).status == "differs"


def test_the_bytes_and_not_the_name_are_the_cache_key(run, server, write):
    counts = []
    for name, data in (("a.png", RED), ("b.png", RED), ("a.png", png("blue"))):
        write(f"data/{name}", data)
        run({"input": [part(name)]})
        counts.append(len(server.requests))
    assert counts == [2, 2, 3]


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("none.png", "no image 'none.png'"),
        ("../outside.png", "outside the folder"),
        ("link.png", "outside the folder"),
        ("text.png", "not a readable"),
        ("cut.png", "not a readable"),
        ("large.png", "more than 20 MB"),
        ("data:image/png;base64,AAAA", "not a readable"),
    ],
)
def test_a_bad_image_is_refused_with_its_row_before_any_call(run, server, write, url, words):
    Path("data/link.png").symlink_to(write("outside.png", RED).resolve())
    write("data/text.png", "Not one.")
    write("data/cut.png", RED[:-20])
    with Path("data/large.png").open("wb") as file:
        file.truncate(10**10)
    with pytest.raises(lowmark.InputError, match=rf"c\.jsonl:2: .*{words}"):
        run({"input": [part(url)]})
    assert server.requests == []


def test_an_address_is_never_fetched_and_matters_only_to_a_model(run, server):
    row = {"input": [part(f"{server.url}/red.png")]}
    with pytest.raises(lowmark.InputError, match="fetches no URL"):
        run(row)
    assert (
        lowmark.evaluate(
            {"scorers": [{"id": "s", "uses": "length", "with": {"min": 1}}]}, [row | {"output": "a"}]
        ).exit_code
        == 0
    )
    assert server.requests == []


@pytest.mark.parametrize("judge", ["local", "openai/gpt-3.5-turbo"])
def test_a_judge_that_is_known_to_be_blind_is_refused(run, judge):
    with pytest.raises(lowmark.InputError, match="cannot see images"):
        run({"input": [part(URL)]}, "supported", judge=judge, offline=True)


def test_a_check_does_not_take_what_an_image_shows_for_invented():
    with pytest.raises(lowmark.InputError, match="reads only text"):
        lowmark.evaluate(
            {"scorers": [{"id": "s", "uses": "numbers_supported"}]}, [{"input": [part(URL)], "output": "4"}]
        )


def test_a_column_that_no_rubric_shows_is_not_sent_and_a_note_says_so(run, server):
    done = run({"input": "Colour?", "image": "none.png"})
    assert (list(map(sent, server.requests)), "shows: [image]" in " ".join(done.summary["notes"])) == ([[], []], True)


def test_a_data_sets_images_reach_a_model_a_function_and_a_check(server):
    pandas.DataFrame([{"input": {"bytes": RED, "path": "red.png"}}]).to_parquet("c.parquet")
    config = {
        "scorers": [
            {"id": "s", "uses": lambda case: URL in json.dumps(case.input), "output": {"bounded": {"min": 0, "max": 1}}}
        ]
    }
    assert lowmark.evaluate(config, "c.parquet", model=server.judge()).metrics["scorer/s/mean"].value == 1
    assert sent(server.requests[0]) == [URL]
    jobs = []
    lowmark.evaluate(config, [{"input": PIL.Image.open(io.BytesIO(RED))}], function=jobs.append)
    assert jobs[0]["input"] == part(URL)


def test_a_probe_sends_the_images_too(server, write):
    write("data/red.png", RED)
    cases = write("data/c.jsonl", [{"input": "red.png", "output": "Red."}])
    lowmark.probe({"scorers": [{"id": "j", "rubric": RUBRIC, "judge": server.judge()}]}, cases, only="padding")
    assert list(map(sent, server.requests)) == [[URL]] * 3


def test_the_bodies_of_answered_requests_do_not_pile_up(server, monkeypatch):
    monkeypatch.setattr(provider, "_MOST_GARBAGE", 2_000)
    cases = [{"input": [part(URL)], "output": f"Red {n}."} for n in range(20)]
    gc.collect()
    gc.disable()
    try:
        lowmark.evaluate({"scorers": [{"id": "j", "rubric": RUBRIC}]}, cases, judge=server.judge(concurrency=1))
        kept = [each for each in gc.get_objects() if type(each) is httpx.Request]
    finally:
        gc.enable()
    assert len(server.requests) == 20
    assert len(kept) < 10
