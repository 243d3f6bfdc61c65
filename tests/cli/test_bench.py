import json

from click.testing import CliRunner

from pydiar.cli import main


def bench(*arguments):
    return CliRunner().invoke(main, ["bench", "link", *arguments], catch_exceptions=False)


def test_json_has_an_entry_for_each_size():
    small, large = json.loads(bench("400", "1", "--json").stdout)
    assert (small["clusters"], small["people_found"], small["linking_error"]) == (1, 1, 0)
    # The drawn voices are as hard as the real ones, of which 40 people get 56 ids.
    assert large["people"] <= large["people_found"] < 1.5 * large["people"]
    assert 0 < large["linking_error"] < 0.2  # The best threshold gives 0.12.
    assert large["pair_precision"] > 0.9 and large["pair_recall"] > 0.5
    assert large["seconds"] > 0 and 10 < large["peak_megabytes"] < 100_000


def test_the_table_shows_what_a_bad_threshold_costs():
    head, row = bench("400", "--threshold", "1e-9").stdout.splitlines()
    assert head.endswith("linking error")
    assert "pair precision  pair recall" in head
    assert float(row.split()[-3]) < 0.5 < float(row.split()[-2])
    assert float(row.split()[-1].rstrip("%")) > 30


def test_a_size_beyond_the_memory_is_refused():
    result = bench("100000000000")
    assert result.exit_code == 1
    assert "memory holds about" in result.stderr


def test_regulars_are_found_in_a_large_crowd():
    (large,) = json.loads(bench("40000", "--json").stdout)
    assert large["pair_precision"] > 0.97 and large["pair_recall"] > 0.5
