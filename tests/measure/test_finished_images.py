import json

import pytest
from vcd.reader import TokenKind, tokenize

import jouletune
from jouletune.resources import resource_folder

MCU = "msp430f5438a"
RESET_CLOCK_HZ = 1_048_576
# TI's currents at 1 and 8 MHz on level 0, at the reset clock, and REFO's, which stands in for the crystal.
CURRENT_A = 0.29e-3 + (1.84e-3 - 0.29e-3) / 7e6 * (RESET_CLOCK_HZ - 1e6) + 3e-6
START_AGAIN = [0x4030, 0x5C00]


def test_run_gives_each_windows_cycles_time_and_energy(counting_image, command_line):
    result = command_line("run", counting_image(1000, 50), "--mcu", MCU, "--trigger", "P1.0", "--json")
    answer = json.loads(result.stdout)
    assert [window["cycles"] for window in answer["windows"]] == [3006, 156]
    assert answer["windows"][0]["duration_s"] == pytest.approx(3006 / RESET_CLOCK_HZ)
    assert answer["windows"][0]["energy_j"] == pytest.approx(3.0 * CURRENT_A * 3006 / RESET_CLOCK_HZ)
    assert (answer["ending"], answer["source"]) == ("halted", "simulated")
    assert answer["instructions"] == 3 + (3 + 2 * 1000) + (3 + 2 * 50) + 1


def test_run_names_the_pins_that_could_be_the_trigger(counting_image):
    assert "P1.0" in jouletune.run(counting_image(10), MCU).warnings[-1]


def test_run_stops_at_the_cycle_limit(counting_image):
    result = jouletune.run(counting_image(1000, ending=START_AGAIN), MCU, trigger="P1.0", max_cycles=10_000)
    assert (result.ending, len(result.windows)) == ("cycle-limit", 3)
    assert 10_000 <= result.cycles < 10_010
    assert "still open" in result.warnings[-1]


def test_run_says_that_it_lists_no_window_that_the_chip_halted_in(counting_image):
    raise_the_pin_and_halt = [0xD3D2, 0x0202, 0x3FFF]
    result = jouletune.run(counting_image(10, ending=raise_the_pin_and_halt), MCU, trigger="P1.0")
    assert (result.ending, len(result.windows)) == ("halted", 1)
    assert "still open when the chip halted, 2 cycles into it, so it is not listed" in result.warnings[-1]


def test_run_writes_a_trace_and_a_waveform(counting_image, tmp_path):
    trace, vcd = tmp_path / "trace.txt", tmp_path / "pins.vcd"
    result = jouletune.run(counting_image(100), MCU, trigger="P1.0", trace=trace, vcd=vcd)
    assert trace.read_text(encoding="utf-8").lower().count("5c16") >= 100
    names, time_ns, edges_ns, currents_ma = {}, 0, [], []
    with vcd.open("rb") as file:
        for token in tokenize(file):
            if token.kind == TokenKind.VAR:
                names[token.data.id_code] = token.data.reference
            elif token.kind == TokenKind.CHANGE_TIME:
                time_ns = token.data
            elif token.kind == TokenKind.CHANGE_SCALAR and names[token.data.id_code] == "P1_0":
                edges_ns.append(time_ns)
            elif token.kind == TokenKind.CHANGE_REAL and names[token.data.id_code] == "current_ma":
                currents_ma.append(token.data.value)
    assert (edges_ns[-1] - edges_ns[-2]) / 1e9 == pytest.approx(result.windows[0].duration_s, rel=1e-4)
    assert max(currents_ma) == pytest.approx(1000 * CURRENT_A)


def test_run_prints_the_uart_without_its_control_characters(counting_image, command_line):
    open_uart = [0x40F2, 0x00C0, 0x024A, 0x40F2, 0x0081, 0x0600, 0x40B2, 109, 0x0606, 0xC3D2, 0x0600]
    send = [word for byte in b"hi\x1b" for word in (0xB3E2, 0x061D, 0x27FD, 0x40F2, byte, 0x060E)]
    result = command_line("run", counting_image(ending=[*open_uart, *send, 0x3FFF]), "--mcu", MCU)
    assert "UART:\nhi\\x1b\n" in result.stdout


def test_a_function_can_be_the_window():
    image = jouletune.build("secp160r1-mpy32")
    (window,) = jouletune.run(image.path, MCU, function="hal_start").windows
    assert window.cycles > 20
    with pytest.raises(jouletune.InputError, match="Did you mean 'hal_start'"):
        jouletune.run(image.path, MCU, function="Hal_Start")


def test_a_fault_names_the_function(tmp_path):
    image = jouletune.build("secp160r1-mpy32")
    start = next(function.address for function in image.functions if function.name == "hal_start")
    base, content = next(segment for segment in reversed(image.segments) if segment[0] <= start)
    code, elf = content[start - base :][:32], image.path.read_bytes()
    (tmp_path / "broken.elf").write_bytes(elf.replace(code, b"\xa0\x13" + code[2:]))
    with pytest.raises(jouletune.BenchError, match=r"in hal_start\(\)"):
        jouletune.run(tmp_path / "broken.elf", MCU)


def test_a_finished_image_is_swept_over_the_supply(counting_image, command_line, tmp_path):
    options = ["--mcu", MCU, "--trigger", "P1.0", "--supply", "2 V", "--supply", "3 V"]
    result = command_line("sweep", counting_image(1000), *options, "--out", tmp_path / "run")
    assert "results are not checked" in result.stdout
    answer = jouletune.solve(tmp_path / "run")
    assert (answer.best.supply_v, answer.best.frequency_hz) == (2.0, RESET_CLOCK_HZ)
    assert answer.best.energy_j == pytest.approx(2.0 * CURRENT_A * 3006 / RESET_CLOCK_HZ, rel=0.002)


def test_python_asks_for_a_finished_image_by_the_same_keywords(counting_image, tmp_path):
    result = jouletune.sweep(
        counting_image(1000), tmp_path / "run", mcu=MCU, trigger="P1.0", supply=["2 V", 3]
    )
    assert result.measurements.groupby("supply_v")["cycles"].first().to_dict() == {2.0: 3006, 3.0: 3006}


def test_a_looping_images_windows_are_named_in_order(counting_image, tmp_path):
    path = counting_image(2000, 500, 3, ending=START_AGAIN)
    image = {"path": str(path), "mcu": MCU, "trigger": "P1.0", "operations": ["long", "short", "tiny"]}
    rows = jouletune.sweep({"sweep": {"images": image, "supply": "3 V"}}, tmp_path / "run").measurements
    good = rows.dropna(subset="cycles")
    assert set(zip(good["operation"], good["cycles"], strict=True)) == {("long", 6006), ("short", 1506)}
    assert len(good) > 60
    assert rows["status"].iloc[-1] == "too-short"


def image_config(path, **keys):
    return {"sweep": {"images": {"path": str(path), "mcu": MCU, "trigger": "P1.0", **keys}, "supply": "3 V"}}


def test_every_call_is_a_row(counting_image, tmp_path):
    config = image_config(counting_image(200, 200, 200, 20000, 3, 200))
    rows = jouletune.sweep(config, tmp_path / "run").measurements
    assert rows["cycles"].fillna(0).tolist() == [606, 606, 606, 60006, 0, 606]
    assert rows["repeat"].tolist() == list(range(6))
    assert rows["energy_j"][3] == pytest.approx(3 * CURRENT_A * 60006 / RESET_CLOCK_HZ, rel=0.002)
    assert jouletune.sweep(config, tmp_path / "run").measured == 0


def test_later_windows_that_are_unlike_the_named_ones_must_be_named(counting_image, tmp_path):
    path, operations = counting_image(5000, 100, 9000, 100), ["init", "step"]
    with pytest.raises(jouletune.InputError, match=r'repeating = \["step"\]'):
        jouletune.sweep(image_config(path, operations=operations), tmp_path / "run")
    rows = jouletune.sweep(
        image_config(path, operations=operations, repeating="step"), tmp_path / "run"
    ).measurements
    assert rows.groupby("operation")["cycles"].agg(list).to_dict() == {
        "init": [15006],
        "step": [306, 27006, 306],
    }


@pytest.mark.parametrize(("ending", "status"), [([0xD3D2, 0x0202, 0x3FFF], "hang"), ([0x13A0], "crash")])
def test_a_later_call_that_fails_fails_the_sweep(counting_image, tmp_path, ending, status):
    with pytest.raises(jouletune.FailedResults) as failed:
        jouletune.sweep(image_config(counting_image(200, 200, ending=ending)), tmp_path / "run")
    assert failed.value.result.flagged == {status: 1}


def test_a_stated_clock_is_simulated_where_the_board_sets_it(tmp_path):
    # sbi DDRC, 0; sbi PORTC, 0; 25,000 passes of 4 cycles; cbi PORTC, 0; a jump to itself
    words = [0x9AA0, 0x9AA8, 0xEA88, 0xE691, 0x9701, 0xF7F1, 0x98A8, 0xCFFF]
    code = b"".join(word.to_bytes(2, "little") for word in words)
    (tmp_path / "delay.txt").write_text(f"@0000\n{code.hex(' ')}\nq\n", encoding="utf-8")
    config = image_config(tmp_path / "delay.txt", mcu="atmega128", trigger="PC0", clock="1 MHz")
    (row,) = jouletune.sweep(config, tmp_path / "run").measurements.itertuples()
    assert (row.frequency_hz, row.duration_s) == (1e6, pytest.approx(0.1, rel=1e-4))
    assert row.energy_j == pytest.approx(3 * 5e-3 / 4 * 0.1, rel=0.002)  # Atmel's 5 mA at 4 MHz


def test_a_stated_clock_that_the_firmware_does_not_set_is_refused(counting_image, tmp_path):
    with pytest.raises(jouletune.InputError, match=r"at 1\.049 MHz, not 8 MHz"):
        jouletune.sweep(image_config(counting_image(200), clock="8 MHz"), tmp_path / "run")


def test_an_image_that_never_raises_the_trigger_is_refused(counting_image, tmp_path):
    image = {"path": str(counting_image(10)), "mcu": MCU, "trigger": "P2.0"}
    with pytest.raises(jouletune.InputError, match="closed 0 of 1 windows"):
        jouletune.sweep({"sweep": {"images": image, "supply": "3 V"}}, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_each_operation_has_the_clock_that_it_ran_at(counting_image, tmp_path):
    halve_the_clock = [0xD392, 0x016A]  # bis #DIVM__2, &UCSCTL5
    second = [0xD3D2, 0x0202, 0x403F, 500, 0x831F, 0x23FE, 0xC3D2, 0x0202, 0x3FFF]
    path = counting_image(1000, ending=[*halve_the_clock, *second])
    rows = jouletune.sweep(image_config(path, operations=["fast", "slow"]), tmp_path / "run").measurements
    assert rows["frequency_hz"].tolist() == [RESET_CLOCK_HZ, RESET_CLOCK_HZ / 2]
    assert rows["cycles"].tolist() == [3006, 1506]
    assert jouletune.solve(tmp_path / "run", operation="slow", verify=True).verification.passed


def test_a_run_keeps_to_the_clock_limit_of_a_users_own_file(counting_image, tmp_path):
    shipped = (resource_folder("data") / "mcus" / "msp430f5438a.toml").read_text(encoding="utf-8")
    own = tmp_path / "slow.toml"
    own.write_text(shipped.replace('"1.8 V", frequency = "8 MHz"', '"1.8 V", frequency = "0.5 MHz"'), "utf-8")
    warning = "The clock is 1.049 MHz, above the limit of 500 kHz at 1.9 V"
    for mcu, warns in ((own, True), ("msp430f5438a", False)):
        result = jouletune.run(counting_image(10), mcu, supply="1.9 V")
        assert (warning in " ".join(result.warnings)) == warns


def test_an_overclocked_image_is_measured_and_never_chosen(counting_image, tmp_path):
    # DCORSEL 5, and 250 times the watch crystal: 2.4 % above the limit of core level 0.
    faster = [0x40B2, 0x0050, 0x0162, 0x40B2, 0x1000 + 249, 0x0164]
    wait = [0x403E, 20, 0x433F, 0x831F, 0x23FE, 0x831E, 0x23FB]
    window = [0xD3D2, 0x0202, 0x403F, 5000, 0x831F, 0x23FE, 0xC3D2, 0x0202, 0x3FFF]
    result = jouletune.sweep(image_config(counting_image(ending=faster + wait + window)), tmp_path / "run")
    (row,) = result.measurements.itertuples()
    assert (row.status, row.frequency_hz, row.core_level) == ("ok", 8_192_000, 0)
    answer = jouletune.solve(tmp_path / "run")
    assert not answer.feasible
    assert any("MCLK" in note for note in answer.notes)
