"""The smallest tag through its waveforms: ISO/IEC 14443-3. The CPU is at 1.13 MHz unless a test says so."""

import pytest

from jouletune.errors import InputError
from jouletune.silicon.reader import HLTA, REQA, WUPA, frame_bits, frame_bytes, with_crc
from jouletune.toolchain import build_image, find_variant

UID = bytes.fromhex("e1a53c960f5ac3")
LEVELS = [bytes.fromhex("88e1a53cf0"), bytes.fromhex("960f5ac300")]
SELECT = with_crc(b"\x93\x70" + LEVELS[0])


def send(reader, bits):
    return reader.field.exchange(bits, 4000)


def anticollision(level, count, select=0x93):
    whole, tail = divmod(count, 8)
    return frame_bits(bytes([select, (2 + whole) << 4 | tail, *level]))[: 18 + 9 * whole + tail]


def flipped(bits, place):
    return [bit ^ (index == place) for index, bit in enumerate(bits)]


def is_idle(reader):
    """A tag in any other state does not answer the first REQA."""
    return reader.request() is not None


@pytest.mark.parametrize("divisor", [12, 4, 1])
@pytest.mark.parametrize(("pause_cycles", "clock_stops"), [(28, True), (41, True), (60, True), (35, False)])
def test_every_reply_is_right_and_on_time(reader_of, divisor, pause_cycles, clock_stops):
    reader = reader_of("tag", divisor=divisor, pause_cycles=pause_cycles, clock_stops=clock_stops)
    exchanges = [(frame_bits(bytes([WUPA]))[:7], frame_bits(b"\x44\x00"))]
    for select, level, sak in zip((0x93, 0x95), LEVELS, (b"\x04", b"\x00"), strict=True):
        for count in range(40):
            request = anticollision(level, count, select)
            exchanges.append((request, frame_bits(level)[len(request) - 18 :]))
        exchanges.append((frame_bits(with_crc(bytes([select, 0x70, *level]))), frame_bits(with_crc(sak))))
    for index, (request, expected) in enumerate(exchanges):
        reader.field.wait(index % 13)
        reply = send(reader, request)
        assert reply.bits == expected
        assert reply.delay_cycles == (1236 if request[-1] else 1172) + 2


def test_a_halted_tag_wakes_only_for_wupa_and_falls_back_to_halt(reader_of):
    reader = reader_of("tag")
    reader.request()
    assert reader.select() == UID
    assert send(reader, frame_bits(with_crc(HLTA))) is None
    assert [reader.request(REQA), reader.request(REQA)] == [None, None]
    assert reader.request(WUPA)
    assert [reader.request(REQA), reader.request(REQA)] == [None, None]
    assert reader.request(WUPA)
    assert reader.select() == UID


def test_a_wrong_bit_anywhere_in_a_select_gets_silence_and_ends_in_idle(reader_of):
    """Each data bit with its parity mended, which leaves the CRC wrong, and each parity bit."""
    reader = reader_of("tag")
    assert reader.request()
    for place in range(9 * len(SELECT)):
        bits = flipped(frame_bits(SELECT), place)
        if place % 9 != 8:
            bits = flipped(bits, place // 9 * 9 + 8)
        assert send(reader, bits) is None, place
        assert is_idle(reader), place
    assert frame_bytes(send(reader, frame_bits(SELECT)).bits) == with_crc(b"\x04")


def test_a_frame_of_the_wrong_length_gets_silence(reader_of):
    reader = reader_of("tag")
    assert reader.request()
    longer = [frame_bits(SELECT + b"\0"), [*frame_bits(SELECT), 0], [*anticollision(LEVELS[0], 11), 0]]
    wrong_counts = [frame_bits(bytes([0x93, nvb, *LEVELS[0]]))[:26] for nvb in (0x10, 0x28, 0x71, 0x80)]
    for bits in [*(frame_bits(SELECT)[:cut] for cut in range(9 * len(SELECT))), *longer, *wrong_counts]:
        assert send(reader, bits) is None, bits
        assert is_idle(reader), bits


def test_a_tag_whose_uid_differs_in_the_last_bit_sent_keeps_silent(reader_of):
    reader = reader_of("tag")
    assert reader.request()
    for count in range(1, 40):
        other = (int.from_bytes(LEVELS[0], "little") ^ 1 << count - 1).to_bytes(5, "little")
        assert send(reader, anticollision(other, count)) is None, count
        assert is_idle(reader)


def test_only_the_two_short_frames_wake_an_idle_tag(reader_of):
    reader = reader_of("tag")
    for command in set(range(128)) - {REQA, WUPA}:
        assert reader.request(command) is None
    assert send(reader, frame_bits(bytes([REQA]))) is None
    assert send(reader, frame_bits(bytes([0x01, REQA]))[:16]) is None
    assert is_idle(reader)


def test_a_halt_with_a_wrong_crc_or_a_rats_does_not_halt(reader_of):
    reader = reader_of("tag")
    for frame in (HLTA + b"\x57\xcc", with_crc(b"\x50\x01"), with_crc(b"\xe0\x80")):
        assert is_idle(reader)
        reader.select()
        assert send(reader, frame_bits(frame)) is None
    assert is_idle(reader)


@pytest.mark.long
@pytest.mark.parametrize(
    "others",
    [
        ["e1a53c960f5a43"],  # they differ in the second level's last bit
        ["e1ad3c160f5ac3"],
        ["1badcafe", "e1a53c00112233445566"],
    ],
)
def test_tags_collide_and_are_selected_in_turn(reader_of, others):
    uids = [UID.hex(), *others]
    # One model with the longest ROM takes each image, which saves compiling one for each.
    reader = reader_of(*["tag:uid=e1a53c00112233445566"] * len(uids))
    for tag, uid in zip(reader.field.tags, uids, strict=True):
        [(_, content)] = build_image(find_variant(f"tag:uid={uid}")).segments
        tag.memory("rom.words")[: len(content) // 2] = memoryview(content).cast("H")
    reader.request()
    first_level = send(reader, anticollision(LEVELS[0], 0)).bits
    assert (None in first_level) == any(uid[:6] != "e1a53c" for uid in others)
    assert reader.request() is None
    found = []
    while reader.request():
        found.append(reader.select().hex())
        send(reader, frame_bits(with_crc(HLTA)))
    assert sorted(found) == sorted(uids)


@pytest.mark.parametrize(("uid", "advice"), [("e1a53c", "8, 14 or 20"), ("88a53c96", "cascade tag")])
def test_an_illegal_uid_is_refused(uid, advice):
    with pytest.raises(InputError, match=advice):
        build_image(find_variant(f"tag:uid={uid}"))
