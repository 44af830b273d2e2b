"""The harness must itself be right for its verdicts to mean anything."""

from array import array

import pytest

from rigs.targets import PROCESSORS, require

SOURCE = """
@micropython.viper
def square(value: int) -> int:
    return value * value

@micropython.viper
def fill(words: ptr32, count: int) -> int:
    while count:
        count -= 1
        words[count] = count
    return 0

@micropython.viper
def divide(value: int) -> int:
    return value // 3
"""


@pytest.fixture(params=PROCESSORS)
def processor(request):
    require(request.param)
    return PROCESSORS[request.param]({"sample": SOURCE}, count=True)


def test_words_have_32_bits_and_buffers_come_back(processor):
    words = array("i", [9] * 4)
    with processor:
        assert processor.call("sample", "square", 50000) == 50000**2 - 2**32
        processor.call("sample", "fill", words, 3)
    assert list(words) == [0, 1, 2, 9]


def test_each_turn_of_a_loop_costs_the_same(processor):
    with processor:
        for count in (0, 1, 100):
            processor.call("sample", "fill", array("i", [0] * 100), count)
    none, one, hundred = processor.instructions
    assert 10 < one - none < 50 and hundred - none == 100 * (one - none)


def test_writing_past_a_buffer_is_caught(processor):
    with processor, pytest.raises(AssertionError, match="outside a buffer"):
        processor.call("sample", "fill", array("i", [0] * 4), 5)


def test_a_call_into_the_firmware_is_caught(processor):
    with processor, pytest.raises(AssertionError, match="not a leaf"):
        processor.call("sample", "divide", 9)
