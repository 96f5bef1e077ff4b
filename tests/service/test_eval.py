import json

import anyio
import pytest

from casework.scenarios.labelled import Labelled, load_labelled
from casework.subagents import DefinitionError

KINDS = ("order_status", "order_cancel", "invoice")
ROWS = [
    Labelled("1", "Where is my parcel?", ("order_status",)),
    Labelled("2", "Cancel my order,\nand send the invoice", ("order_cancel", "invoice")),
    Labelled("3", "Thanks!", ()),
]
CSV = 'id,text,concerns\n1,Where is my parcel?,order_status\n2,"Cancel my order,\nand send the invoice",order_cancel|invoice\n3,Thanks!,\n'
JSON_LINES = "".join(json.dumps({"id": x.id, "text": x.text, "concerns": x.concerns}) + "\n" for x in ROWS)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "messages.txt").write_bytes(text.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        JSON_LINES,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        "\ufeff\n" + JSON_LINES.replace("\n", "\r\n\r\n").replace('"text"', '"Text"').replace('"invoice"', '"INVOICE"'),
        "sep=;\n" + CSV.replace(",", ";").replace("order;\n", "order,\n"),
        "Tickets, December\n\n" + CSV.replace("id,text,concerns", "ID, Text ,CONCERNS,") + ",,\n\n",
        CSV.replace("order_cancel|invoice", "\"['Order Cancel', 'invoice']\""),
        CSV.replace("|", " "),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved, text):
    assert load_labelled(saved(text), KINDS) == ROWS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CSV + "4,Hello,invoce\n", ":6: unknown concern kind `invoce`; did you mean `invoice`"),
        (CSV + "4,Hello, you,invoice\n", ":6: .*put quotes around"),
        (CSV + '4,"Hello,invoice\n5,Hi,\n', ":6: not readable as CSV"),
        (CSV + "4,,invoice\n", ":6: the message is empty"),
        (CSV + "4,Hello\n", ":6: `concerns` is missing"),
        (CSV.replace("text", "body"), "columns `text` and `concerns`"),
        ("text,Text,concerns\na,b,\n", "`text` is given twice"),
        ("text,concerns\n", "holds no messages"),
        ('[\n  {"text": "Hi", "concerns": []}\n]', "one JSON array; write each object on a line"),
        (JSON_LINES + "[1]\n", ":4: each line must be one whole JSON object"),
        ('{"text": "Hi", "concerns": null}', ":1: .*a list of kinds"),
    ],
)
def test_a_fault_names_its_line_and_cause(saved, text, cause):
    with pytest.raises(DefinitionError, match=cause):
        load_labelled(saved(text), KINDS)


def test_it_scores_over_concerns_and_names_the_confusions(cli, saved, tmp_path):
    path = saved(CSV + "4,I want to talk to a person,invoice|loyalty\n5,How many loyalty points do I have?,return\n")
    done = cli("eval", path, "--json")
    assert (done.json["recall"], done.json["precision"], "5 of 5" in done.stderr) == (3 / 6, 3 / 5, True)
    assert done.json["rows"][4] == {"id": "5", "concerns": ["loyalty"], "expected": ["return"]}
    assert {"expected": "return", "predicted": "loyalty", "count": 1} in done.json["confusions"]
    assert "5 messages on the offline engine: recall 0.500, precision 0.600." in cli("eval", path).stdout
    assert not list(tmp_path.glob("*.db"))


@pytest.mark.slow
async def test_it_measures_the_chosen_engine_and_never_its_stand_in(cli, saved, model):
    def run(code):
        local = {"ANTHROPIC_BASE_URL": str(model.client.base_url), "ANTHROPIC_API_KEY": "scripted"}
        path = saved("text,concerns\nWhere is my parcel?,invoice")
        return cli("eval", path, "--json", code=code, CASEWORK_ENGINE="claude", **local)

    model.play({"split": [{"kind": "invoice"}]})
    assert (await anyio.to_thread.run_sync(run, 0)).json["recall"] == 1
    model.play({"split": {"status": 401}})
    assert "the API answered 401" in (await anyio.to_thread.run_sync(run, 1)).stderr
