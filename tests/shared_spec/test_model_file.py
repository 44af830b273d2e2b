import struct
from binascii import crc32
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.errors import CompanionError
from companion.models import Model, load_model, read_model
from rigs.fuzzers.models import fuzz
from shared_spec.model_file import CONTEXT, GLANCE, MAX_FILE_BYTES, NOTES, SENSING, ModelError
from shared_spec.model_layout import unpack
from shared_spec.model_packing import pack
from wristwake.glance import RAISED, Glance

FIXTURE = Path(__file__).parents[1] / "fixtures" / "glance-1.wwm"

tables = st.dictionaries(st.sampled_from([GLANCE, CONTEXT, SENSING]), st.binary(max_size=40), min_size=1)


@given(tables)
def test_tables_come_back_as_they_were_packed(packed):
    assert {kind: bytes(table) for kind, table in unpack(pack(packed)).items()} == packed


@given(tables, st.data())
def test_any_changed_bit_or_cut_is_refused(packed, data):
    content = bytearray(pack(packed))
    at = data.draw(st.integers(0, len(content) - 1))
    with pytest.raises(ModelError):
        unpack(content[:at])
    content[at] ^= 1 << data.draw(st.integers(0, 7))
    with pytest.raises(ModelError):
        unpack(content)


@pytest.mark.parametrize("body", [struct.pack("<HH", GLANCE, 8), struct.pack("<HH", 9, 0), b"\1\0\0\0" * 2, b"\1"])
def test_a_right_checksum_does_not_excuse_a_wrong_table_list(body):
    with pytest.raises(ModelError, match="unknown, repeated or overlong"):
        unpack(struct.pack("<4sHHII", b"WWMD", 1, 25, 16 + len(body), crc32(body)) + body)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"t,x,y,z\n0,0,0,1\n0.04,0,0,1\n", "not a Wristwake model"),
        (b"t,x,y,z\n" * MAX_FILE_BYTES, "not a Wristwake model"),
        (b"WWMD" + bytes(MAX_FILE_BYTES), "the limit is 32768"),
        (pack({GLANCE: b"", NOTES: b"[1]"}), "notes are damaged"),
        (pack({GLANCE: b"", NOTES: b'{"glance": {"trained_on": 5}}'}), "notes are damaged"),
        (pack({GLANCE: b"", NOTES: b"[" * 20000}), "Use a file written by"),
        (pack({NOTES: b"{}"}), "holds no table"),
    ],
    ids=["csv", "long csv", "oversized", "notes", "sources", "nested", "empty"],
)
def test_a_bad_file_names_its_fault(tmp_path, content, reason):
    (tmp_path / "model.wwm").write_bytes(content)
    with pytest.raises(CompanionError, match=reason):
        read_model(tmp_path / "model.wwm")


def test_the_shipped_parts_fill_in_for_those_that_a_file_lacks(tmp_path):
    Model({CONTEXT: b"mine"}, {"context": {"worse": True}}).save(tmp_path / "model.wwm")
    model = load_model(tmp_path / "model.wwm")
    assert (model.tables[CONTEXT], model.notes["context"]) == (b"mine", {"worse": True})
    assert model.tables[GLANCE] == load_model().tables[GLANCE]


def test_a_file_of_another_part_is_not_taken_for_the_shipped_model():
    with pytest.raises(CompanionError, match=r"is a glance model.*train context"):
        load_model(FIXTURE, CONTEXT)


def test_damaged_files_are_refused_or_run_within_bounds():
    counts = fuzz(3000)
    assert len(counts) == 11 and min(counts.values()) > 20


def test_a_format_1_model_still_decides_as_it_did():
    glance = Glance(read_model(FIXTURE).tables[GLANCE])
    events = [glance.feed(*pose) for pose in [(-1000, 0, 0)] * 30 + [(0, 500, 860)] * 30]
    assert [(sample, event) for sample, event in enumerate(events) if event] == [(35, RAISED)]
