from pathlib import Path

import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings import defaults

CHECKOUT = Path(__file__).parents[2]


def test_every_setting_has_a_default_a_spec_and_its_line_in_the_manual():
    spec = yaml.safe_load((CHECKOUT / "roles/sidelab/meta/argument_specs.yml").read_text())
    options = spec["argument_specs"]["main"]["options"]
    rows = [line.split(" | ") for line in (CHECKOUT / "docs/settings.md").read_text().splitlines()]
    manual = {row[0].strip("| `"): row[1:] for row in rows if row[0].startswith("| `sidelab_")}
    assert manual.keys() == options.keys() == defaults().keys()
    for name, (default, meaning) in manual.items():
        assert yaml.safe_load(default.strip("`")) == defaults()[name]
        assert meaning.rstrip(" |") == options[name]["description"]
