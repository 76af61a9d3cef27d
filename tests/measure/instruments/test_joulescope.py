"""The package's own device classes and sample buffer run here. Only the USB driver beneath is a stand-in."""

import logging
from collections import defaultdict

import numpy as np
import pytest

from jouletune.columns import Status
from jouletune.errors import BenchError
from jouletune.protocol.link import Doubt

pytest.importorskip("joulescope")
import joulescope
from joulescope.v1.js110 import DeviceJs110
from joulescope.v1.js220 import DeviceJs220

MESSAGE_S = 0.01
FIELDS = {"i": (1, 0), "v": (2, 0), "p": (3, 0), "i/range": (4, 0), "gpi/0": (5, 0), "gpi/1": (5, 1)}


class OpenDevice:
    """What newer releases of the driver hand out on opening. Its topics start below the device's path."""

    def __init__(self, usb, path):
        self.usb, self.path = usb, path

    def topic(self, topic):
        return f"{self.path}/{topic}"

    def close(self, timeout):
        self.usb.close(self.path, timeout)

    def __getattr__(self, name):
        return lambda topic, *rest: getattr(self.usb, name)(self.topic(topic), *rest)


class Usb:
    """Also the clock. Input 1 is high and 4 mA flow from 0.5 s to 3.5 s: longer than the buffer."""

    def __init__(self, rate_hz):
        self.decimation = 2_000_000 // rate_hz
        self.size = round(rate_hz * MESSAGE_S)
        self.subscribers = defaultdict(list)
        self.published = {}
        self.lost = set()
        self.messages = 0
        self.is_open = False
        self.skipped = set()
        self.starts_with_nan = False
        self.started_at = None
        self.signals = self.steps

    def steps(self):
        inside = 50 <= self.messages < 350
        return (
            np.full(self.size, 0.004 if inside else 1e-4),
            np.full(self.size, 3),
            np.full(self.size, inside),
        )

    def open(self, path, mode, timeout):
        self.is_open = True
        return OpenDevice(self, path)

    def close(self, path, timeout):
        self.is_open = False

    def publish(self, topic, value, timeout):
        self.published[topic.split("/", 3)[3]] = value
        if topic.endswith("s/i/ctrl") and value:
            self.started_at = self.messages

    def subscribe(self, topic, flags, fn, timeout):
        self.subscribers[topic.split("/", 3)[3]].append(fn)

    def unsubscribe(self, topic, fn, timeout):
        self.subscribers[topic.split("/", 3)[3]].remove(fn)

    def now(self):
        return self.messages * MESSAGE_S

    def sleep(self, seconds):
        for _ in range(max(1, round(seconds / MESSAGE_S))):
            current_a, ranges, inside = self.signals()
            if self.starts_with_nan and self.messages == self.started_at:
                current_a[:63] = np.nan
            if self.messages in self.skipped:  # sample_id runs on as if nothing were lost
                logging.getLogger("jsdrv").warning("pkt_index skip: expected 7, received 900")
            for name, (field, index) in FIELDS.items():
                if field == 5:
                    data = np.packbits(inside & bool(index), bitorder="little")
                else:
                    data = ranges.astype("u1") if field == 4 else current_a.astype("f4")
                message = {"field_id": field, "index": index, "data": data, "sample_rate": 2_000_000}
                message |= {"sample_id": 20_000 * (self.messages + 7), "decimate_factor": self.decimation}
                for fn in [] if (name, self.messages) in self.lost else self.subscribers[f"s/{name}/!data"]:
                    fn(f"s/{name}/!data", message)
            self.messages += 1


@pytest.fixture(
    params=[(DeviceJs110, "js110", 2_000_000), (DeviceJs220, "js220", 1_000_000)], ids=["110", "220"]
)
def usb(request, context, monkeypatch):
    kind, model, rate_hz = request.param
    usb = context.clock = Usb(rate_hz)
    device = kind(usb, f"u/{model}/000415")
    monkeypatch.setattr(joulescope, "scan", lambda config: setattr(device, "config", config) or [device])
    return usb


def test_a_window_longer_than_the_buffer(usb, instrument):
    with instrument("meter", "joulescope", trigger=1, serial_number=415) as meter:
        meter.arm()
        usb.sleep(3.5)
        (reading,) = meter.collect()
        assert meter.sample(0.02).mean_a == pytest.approx(1e-4)
        assert not any(usb.subscribers.values())
    assert (reading.duration_s, reading.mean_a, reading.status) == (3.0, pytest.approx(0.004), Status.OK)
    logic = {"s/extio/voltage": 1800, "s/v/lsb_src": 3} if usb.decimation == 1 else {"c/gpio/vref": 0}
    assert logic.items() <= usb.published.items()
    assert not usb.is_open


@pytest.mark.parametrize("lost", [("i", 60), ("gpi/1", 50)])
def test_lost_current_or_trigger_samples_are_noticed(lost, usb, instrument):
    usb.lost = {lost}
    with instrument("meter", "joulescope", trigger=1) as meter, pytest.raises(Doubt) as doubt:
        meter.arm()
        usb.sleep(0.7)
        meter.collect()
    assert doubt.value.status == Status.GAPPED


@pytest.mark.parametrize("level", [logging.WARNING, logging.CRITICAL])
def test_a_skipped_packet_that_is_only_logged_is_noticed(level, usb, instrument, caplog):
    caplog.set_level(level)
    usb.skipped = {60}
    with instrument("meter", "joulescope", trigger=1) as meter, pytest.raises(Doubt) as doubt:
        meter.arm()
        usb.sleep(0.7)
        meter.collect()
    assert doubt.value.status == Status.GAPPED
    assert (logging.getLogger("jsdrv").handlers, logging.getLogger("jsdrv").level) == ([], logging.NOTSET)


def test_what_is_missing_as_a_stream_starts_spoils_nothing(usb, instrument):
    usb.starts_with_nan, usb.skipped = True, {0, 1}
    with instrument("meter", "joulescope", trigger=1) as meter:
        for _ in range(2):
            assert meter.sample(0.02).mean_a == pytest.approx(1e-4)


def test_the_charge_that_the_capacitor_gave_is_counted(usb, instrument, decoupled_load):
    samples = usb.size // 10
    load = decoupled_load([1111, 111, 11.1, 1.11], 0.02, usb.size / MESSAGE_S)
    parts = zip(load.draw(150e-6, samples), load.draw(0, usb.size - samples), strict=True)
    current_a, steps = map(np.concatenate, parts)
    finest = 6 if usb.decimation == 1 else 5
    window = current_a, finest - steps, np.arange(usb.size) < samples
    rest = np.zeros(usb.size), np.full(usb.size, finest), np.zeros(usb.size, bool)
    usb.signals = lambda: window if usb.messages == 20 else rest
    with instrument("meter", "joulescope", trigger=1) as meter:
        meter.arm()
        usb.sleep(0.25)
        (reading,) = meter.collect()
    assert load.energy(meter, reading).energy_j == pytest.approx(3.0 * 150e-6 * 1e-3, rel=0.005)


def test_the_wrong_serial_number_lists_what_is_there(usb, instrument):
    with (
        pytest.raises(BenchError, match=r"found: JS\d+-000415"),
        instrument("meter", "joulescope", serial_number=9),
    ):
        pass
