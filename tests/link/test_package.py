import json
from hashlib import sha256
from pathlib import Path

from companion.link.package import library_files, main_file, package_json, released, with_this_release

DEVICE = Path(__file__).parents[2] / "device"


def test_package_json_is_current():
    assert (DEVICE / "package.json").read_text() == package_json(), "run `python -m companion.link.package`"


def test_every_source_is_where_mip_will_look():
    listed = {name: (DEVICE / source).resolve() for name, source in json.loads(package_json())["urls"]}
    assert listed == {name: path.resolve() for name, path in library_files().items()}
    assert "wristwake/defaults/glance.wwm" in listed


def test_a_release_adds_to_the_earlier_ones():
    listed = with_this_release()
    assert {*released()["library"], *library_files()} == set(listed["library"])
    assert {*released()["main_sha256"], sha256(main_file().read_bytes()).hexdigest()} == set(listed["main_sha256"])
