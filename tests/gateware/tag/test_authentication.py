"""The tags with ISO-DEP, read by nfcpy through their waveforms and judged by OpenSSL and `ecdsa`."""

import runpy

import ecdsa
import nfc.clf.udp
import nfc.tag
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from jouletune.resources import resource_folder
from jouletune.silicon.air import CARRIER_HZ
from jouletune.silicon.reader import frame_bits, frame_bytes, with_crc
from jouletune.silicon.rtl import RtlModel
from jouletune.silicon.tags import find_tag, run_job, tag_design
from jouletune.toolchain import build_image, find_variant

KEYS = runpy.run_path(resource_folder("firmware") / "tag" / "keys.py")
groestl256 = runpy.run_path(resource_folder("firmware") / "shared/groestl/check.py")["groestl256"]
CHALLENGE = bytes(range(0xF0, 0x100))
AES, GROESTL, ECC = 1, 2, 3


class AirDevice(nfc.clf.udp.Device):
    """nfcpy's driver with the air in place of its socket. It adds what a reader's chip would: parity and CRC.

    `damage` maps the number of a frame to "request" or "reply", of which one bit is then wrong."""

    addr = ("air", 0)  # only for its log

    def __init__(self, field):
        self.field, self.frames, self.damage = field, [], {}

    def _create_socket(self):
        pass

    def mute(self):
        pass

    def _send_data(self, brty, data, addr):
        self.request = bytes(data)

    def _recv_data(self, timeout, brty):
        is_short, has_crc = self.request == b"\x26", self.request not in (b"\x26", b"\x93\x20", b"\x95\x20")
        bits = frame_bits(with_crc(self.request) if has_crc else self.request)[: 7 if is_short else None]
        damaged = self.damage.get(len(self.frames))
        bits[-2] ^= damaged == "request"
        reply = self.field.exchange(bits, round(timeout * CARRIER_HZ))
        data = frame_bytes(reply.bits) if reply else b""
        self.frames.append((self.request, data[:-2] if has_crc else data))
        if not reply:
            raise nfc.clf.TimeoutError
        if damaged == "reply" or (has_crc and not self.check_crc_a(bytearray(data))):
            raise nfc.clf.TransmissionError
        return brty, bytearray(self.frames[-1][1]), None


@pytest.fixture
def activate(reader_of):
    """Returns nfcpy's tag, and the device under it."""

    def make(name, **settings):
        frontend = nfc.ContactlessFrontend()
        frontend.device = AirDevice(reader_of(name, **settings).field)
        tag = nfc.tag.activate(frontend, frontend.sense(nfc.clf.RemoteTarget("106A")))
        frontend.device.frames.clear()
        return tag, frontend.device

    return make


def prove(tag, algorithm, challenge=CHALLENGE):
    return bytes(tag.send_apdu(0x00, 0x88, algorithm, 0x00, challenge, 256))


def encrypted(block):
    return Cipher(algorithms.AES(KEYS["AES_KEY"]), modes.ECB()).encryptor().update(block)


def little_endian(point):
    return int(point.x()).to_bytes(20, "little") + int(point.y()).to_bytes(20, "little")


def first_bytes(device):
    return " ".join(f"{request[:1].hex()}>{reply[:1].hex()}" for request, reply in device.frames)


def test_nfcpy_selects_the_smallest_tag(reader_of):
    frontend = nfc.ContactlessFrontend()
    frontend.device = AirDevice(reader_of("tag").field)
    target = frontend.sense(nfc.clf.RemoteTarget("106A"))
    assert (target.sens_res.hex(), target.sdd_res.hex(), target.sel_res.hex()) == (
        "4400",
        "e1a53c960f5ac3",
        "00",
    )


@pytest.mark.parametrize(("divisor", "pause_cycles"), [(12, 41), (12, 28), (4, 32), (1, 32)])
def test_nfcpy_authenticates_with_aes_and_groestl(activate, divisor, pause_cycles):
    tag, device = activate("tag-aes-groestl", divisor=divisor, pause_cycles=pause_cycles)
    assert (tag.type, tag.identifier.hex()) == ("Type4Tag", "e1a53c960f5ac3")
    assert prove(tag, AES) == encrypted(CHALLENGE)
    assert prove(tag, GROESTL) == groestl256(KEYS["GROESTL_KEY"] + CHALLENGE)
    assert tag.is_present
    assert prove(tag, AES, bytes(16)) == encrypted(bytes(16))
    assert first_bytes(device) == "02>02 03>13 a2>02 b3>a2 03>03"


@pytest.mark.long
def test_nfcpy_authenticates_with_all_three_in_one_ram(activate):
    tag, device = activate("tag-all", divisor=1)
    ram = device.field.tags[0].memory("ram.bytes")
    image = build_image(find_variant("tag-all"))
    floor = image.stack_floor % len(ram)
    assert image.ram_bytes == floor
    ram[floor : floor + 16] = 0xA5
    secret = ecdsa.SigningKey.from_secret_exponent(0xC0FFEE**6, ecdsa.SECP160r1)
    tags_key = ecdsa.SigningKey.from_secret_exponent(KEYS["ECC_KEY"], ecdsa.SECP160r1).verifying_key
    shared = ecdsa.ECDH(ecdsa.SECP160r1, secret, tags_key).generate_sharedsecret()

    assert prove(tag, GROESTL) == groestl256(KEYS["GROESTL_KEY"] + CHALLENGE)
    device.frames.clear()
    proof = prove(tag, ECC, little_endian(secret.verifying_key.pubkey.point))
    assert int.from_bytes(proof, "little") == shared
    assert first_bytes(device) == "12>a2 03>f2 f2>f2 f2>f2 f2>f2 f2>03"
    assert prove(tag, GROESTL) == groestl256(KEYS["GROESTL_KEY"] + CHALLENGE)
    assert prove(tag, AES) == encrypted(CHALLENGE)
    assert (ram[floor : floor + 16] == 0xA5).all(), "the stack came within 16 bytes of the data"


@pytest.mark.parametrize("which", ["request", "reply"])
@pytest.mark.parametrize("frame", range(4))
def test_nfcpy_recovers_from_a_damaged_frame_in_either_chain(activate, frame, which):
    tag, device = activate("tag-aes-groestl", divisor=4)
    tag._dep.miu = 8
    device.damage[frame] = which
    assert prove(tag, GROESTL) == groestl256(KEYS["GROESTL_KEY"] + CHALLENGE)
    assert len(device.frames) > 4


@pytest.mark.long
@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("", "6700"),
        ("00a4040000", "6d00"),
        ("8088010000", "6e00"),
        ("00880100", "6700"),
        ("0088010010" + "00" * 15, "6700"),
        ("0088010010" + "00" * 300, "6700"),
        ("008801000f" + "00" * 15, "6a80"),
        ("0088040010" + "00" * 16, "6a86"),
        ("0088010110" + "00" * 16, "6a86"),
        ("0088030028" + "01" * 40, "6a80"),  # not on the curve
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_command_gets_its_status_and_harms_nothing(reader_of, command, status):
    reader = reader_of("tag-all", divisor=1)
    reader.request()
    reader.select()
    reader.activate()
    assert reader.command(bytes.fromhex(command)).hex() == status
    assert reader.command(bytes.fromhex("0088010010") + CHALLENGE) == encrypted(CHALLENGE) + b"\x90\x00"


def converse(reader, *requests):
    replies = (reader.field.exchange(frame_bits(with_crc(bytes.fromhex(each))), 400_000) for each in requests)
    return [reply and frame_bytes(reply.bits)[:-2].hex() for reply in replies]


def test_frames_keep_to_the_readers_size_and_others_blocks_are_ignored(reader_of):
    reader = reader_of("tag-aes-groestl")
    reader.request()
    reader.select()
    proof = encrypted(CHALLENGE).hex()
    assert (
        converse(reader, "e000", "a3", "0a0100", "f201", "5000", "02" + "00" * 30)
        == ["0572808000"] + [None] * 5
    )
    blocks = converse(reader, "020088010010" + CHALLENGE.hex(), "a3", "b3", "a2")
    assert blocks == ["12" + proof[:26], *[f"03{proof[26:]}9000"] * 2, None]
    assert reader.request() is None


@pytest.mark.long
def test_an_extension_is_repeated_and_deselect_halts_the_tag_in_mid_computation(reader_of):
    reader = reader_of("tag-all", divisor=4)
    point = little_endian(ecdsa.SECP160r1.generator).hex()
    reader.request()
    for _ in range(2):
        reader.select()
        reader.activate()
        replies = converse(reader, "120088030028" + point[:40], "03" + point[40:], "b3", "02", "c2")
        assert replies == ["a2", "f23b", "f23b", None, "c2"]
        assert reader.request() is None
        assert reader.request(0x52)


@pytest.mark.parametrize(
    ("name", "operation", "key"),
    [
        ("tag", "select", "uid"),
        *(("tag-aes-groestl", f"authenticate-{by}", "proof") for by in ("aes", "groestl")),
    ],
)
def test_the_job_is_checked_and_timed(reader_of, name, operation, key):
    [tag] = reader_of(name).field.tags
    tag.reset()
    job = run_job(tag, find_variant(name), operation, divisor=12)
    assert key in job.record
    # Only pauses pass without a clock, and they are under a quarter of the time.
    assert 0.75 < (tag.cycles - job.first_cycle) / (job.duration_s * CARRIER_HZ) < 1


@pytest.mark.long
def test_a_users_workload_runs_on_the_tag(tmp_path):
    files = {
        "workload.toml": 'mcu = "tag"\nbuffer_bytes = 100\noperations.add = {}\ncompile.sources = "add.c"',
        "add.c": """
            #include "tag.h"
            static uint8_t calls, step = 7;
            uint8_t tag_answer(uint8_t *response, uint8_t *command, uint8_t length) {
                tag_extend_wait();
                for (uint8_t i = 0; i < length; i++) response[i] = command[i] + step++ + calls++;
                return length;
            }""",
        "check.py": "def make_input(*_): return bytes(range(100))\n"
        "def check(operation, given, result, options):\n"
        "    assert result == bytes((3 * byte + 7) % 256 for byte in given)",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    variant = find_tag(str(tmp_path))
    tag = RtlModel(tag_design(variant, build_image(variant)))
    tag.memory("ram.bytes")[:] = 0x5A
    assert len(run_job(tag, variant, "add", divisor=12).record["result"]) == 200
