import tomllib

import yaml
from course import ROOT


def test_conda_and_uv_ask_for_the_same_packages():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    wanted = [f"python{project['project']['requires-python']}", *project["project"]["dependencies"]]
    *conda, pip, itself = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))[
        "dependencies"
    ]
    # matplotlib-base is conda-forge's Matplotlib without Qt.
    assert sorted(name.replace("-base", "") for name in conda) == sorted(
        wanted + project["dependency-groups"]["dev"]
    )
    assert (pip, itself) == ("pip", {"pip": ["-e ."]})
