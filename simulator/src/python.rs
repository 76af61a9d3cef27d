//! The Python module `jouletune._simulator`. `host/_simulator.pyi` documents it.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyByteArray, PyBytes, PyDict, PyTuple};

use crate::board::activity::{Counts, States};
use crate::board::parts::Wiring;
use crate::board::timeline::Span;
use crate::observe::{PathHashes, Profile, ProfileEntry, Sample, Sampler, Trace};
use crate::time::{from_seconds, to_seconds};
use crate::{Attachment, Demand, Fault, Limits, Options, Segment, Stop, Trigger};

pyo3::create_exception!(
    jouletune._simulator,
    ChipFault,
    PyException,
    "A real chip would misbehave here."
);

fn raise(py: Python, fault: &Fault) -> PyErr {
    let error = ChipFault::new_err(fault.to_string());
    let value = error.value(py);
    value
        .setattr("kind", fault.kind)
        .and_then(|()| value.setattr("pc", fault.pc))
        .err()
        .unwrap_or(error)
}

#[pyclass(frozen, module = "jouletune._simulator")]
struct Reuse(crate::Reuse);

#[pymethods]
impl Reuse {
    #[new]
    fn new() -> Self {
        Self(crate::Reuse::default())
    }

    #[getter]
    fn hits(&self) -> u64 {
        self.0.hits()
    }

    #[getter]
    fn misses(&self) -> u64 {
        self.0.misses()
    }
}

impl<'py> IntoPyObject<'py> for Counts {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        self.named().into_py_dict(py)
    }
}

impl<'py> IntoPyObject<'py> for States {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        PyTuple::new(py, self.names())
    }
}

#[pymethods]
impl Span {
    #[getter]
    fn cycles(&self) -> u64 {
        self.counts.cycles
    }
}

#[pymethods]
impl ProfileEntry {
    #[getter]
    fn cycles(&self) -> u64 {
        self.counts.cycles
    }

    #[getter]
    fn instructions(&self) -> u64 {
        self.counts.instructions
    }
}

fn attach(object: Bound<PyAny>) -> PyResult<Attachment> {
    let (ram, method) = (object.getattr("ram")?, |name| object.getattr(name).map(Bound::unbind));
    let ram = ram.getattr("start")?.extract()?..ram.getattr("stop")?.extract()?;
    let (load, store, execute) = (method("load")?, method("store")?, method("execute")?);
    let call = move |py: Python, demand, data: &mut [u8]| -> PyResult<u32> {
        let shown = PyByteArray::new(py, data);
        let answer = match demand {
            Demand::Load(address) => load.call1(py, (&shown, address)),
            Demand::Store(address, value) => store.call1(py, (&shown, address, value)),
            Demand::Execute(opcode) => execute.call1(py, (&shown, opcode)),
        }?;
        if shown.len() != data.len() {
            return Err(PyValueError::new_err("a model changed the length of the data space"));
        }
        data.copy_from_slice(&shown.to_vec());
        answer.extract(py)
    };
    let respond = move |demand, data: &mut [u8]| {
        Python::attach(|py| call(py, demand, data).map_err(|error| error.to_string()))
    };
    Ok(Attachment { ram, respond: Arc::new(respond) })
}

#[derive(FromPyObject)]
enum TriggerArgument {
    Pin(String),
    Function(u32),
}

#[pyclass(module = "jouletune._simulator")]
struct Chip(crate::Chip);

#[pymethods]
impl Chip {
    #[new]
    #[pyo3(signature = (
        model, segments, *, trigger = Some(TriggerArgument::Pin("P4.0".to_owned())), crystal = true,
        source_hz = None, stack_floor = None, reuse = None, uart = None, baud = Some(9600.0), fast = true,
        sum_spans = false, attachment = None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn new(
        model: &str,
        segments: Vec<Segment>,
        trigger: Option<TriggerArgument>,
        crystal: bool,
        source_hz: Option<f64>,
        stack_floor: Option<u32>,
        reuse: Option<&Reuse>,
        uart: Option<String>,
        baud: Option<f64>,
        fast: bool,
        sum_spans: bool,
        attachment: Option<Bound<PyAny>>,
    ) -> PyResult<Self> {
        let trigger = trigger.map(|trigger| match trigger {
            TriggerArgument::Pin(name) => Trigger::Pin(name),
            TriggerArgument::Function(address) => Trigger::Function(address),
        });
        let reuse = reuse.map(|reuse| reuse.0.clone());
        let options = Options {
            trigger,
            crystal,
            source_hz,
            stack_floor,
            reuse,
            uart,
            baud,
            fast,
            sum_spans,
            attachment: attachment.map(attach).transpose()?,
        };
        crate::Chip::new(model, &segments, &options).map(Self).map_err(PyValueError::new_err)
    }

    fn set_supply(&mut self, volts: f64) -> PyResult<()> {
        if !volts.is_finite() {
            return Err(PyValueError::new_err(format!(
                "the supply must be a finite voltage, not {volts}"
            )));
        }
        self.0.set_supply(volts);
        Ok(())
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn uart_write(&mut self, data: Vec<u8>) {
        self.0.uart_write(&data);
    }

    #[pyo3(signature = (seconds, *, max_cycles = None, until_byte = None))]
    fn run(
        &mut self,
        py: Python,
        seconds: f64,
        max_cycles: Option<u64>,
        until_byte: Option<u8>,
    ) -> PyResult<&'static str> {
        if seconds.is_nan() || seconds < 0.0 {
            return Err(PyValueError::new_err(format!(
                "cannot run for {seconds} s; give 0 or more"
            )));
        }
        let limits = Limits {
            time: self.0.board().now().saturating_add(from_seconds(seconds)),
            cycles: self.cycles().saturating_add(max_cycles.unwrap_or(u64::MAX)),
            byte: until_byte,
        };
        let mut signals = Ok(());
        let stop = py.detach(|| {
            // Taking the GIL may mean waiting for another thread, so it is done seldom.
            let mut checked = std::time::Instant::now();
            self.0.run_while(limits, &mut || {
                if checked.elapsed().as_millis() >= 100 {
                    signals = Python::attach(|py| py.check_signals());
                    checked = std::time::Instant::now();
                }
                signals.is_ok()
            })
        });
        signals?;
        Ok(match stop.map_err(|fault| raise(py, &fault))? {
            Stop::Time => "time",
            Stop::Cycles => "cycles",
            Stop::Byte => "byte",
            Stop::Halted => "halted",
            Stop::Coasting => "coasting",
            Stop::Full => "full",
            Stop::Cancelled => unreachable!("only a signal cancels a run"),
        })
    }

    fn take_uart(&mut self) -> Vec<u8> {
        self.0.take_uart()
    }

    fn take_spans(&mut self) -> Vec<Span> {
        self.0.take_spans()
    }

    fn take_warnings(&mut self) -> Vec<String> {
        self.0.take_warnings()
    }

    fn take_overclock(&mut self) -> Option<String> {
        self.0.take_overclock()
    }

    fn take_notices(&mut self) -> Vec<(&'static str, String, String, u32, bool)> {
        let notices = self.0.take_notices().into_iter();
        notices
            .map(|each| (each.topic.name(), each.subject, each.detail, each.pc, each.in_window))
            .collect()
    }

    #[getter]
    fn states_seen(&self) -> (States, States) {
        self.0.board().timeline.states_seen().clone().into()
    }

    #[getter]
    fn awaits_interrupt(&self) -> bool {
        self.0.awaits_interrupt()
    }

    fn plug(&mut self, wiring: Wiring) -> PyResult<()> {
        self.0.plug(wiring).map_err(PyValueError::new_err)
    }

    fn read(&mut self, address: u32, size: u32) -> PyResult<Vec<u8>> {
        self.0.read(address, size).map_err(PyValueError::new_err)
    }

    fn write(&mut self, address: u32, data: Vec<u8>) -> PyResult<()> {
        self.0.write(address, &data).map_err(PyValueError::new_err)
    }

    fn disassemble(&self, address: u32) -> String {
        self.0.disassemble(address)
    }

    fn drive_pin(&mut self, pin: &str, high: Option<bool>) -> PyResult<()> {
        self.0.drive_pin(pin, high).map_err(PyValueError::new_err)
    }

    #[pyo3(signature = (*, clocks = true))]
    fn watch_pins(&mut self, clocks: bool) {
        self.0.watch_pins(clocks);
    }

    fn stop_watching_pins(&mut self) {
        self.0.stop_watching_pins();
    }

    fn take_pin_changes(&mut self) -> Vec<(f64, String, bool)> {
        let changes = self.0.take_pin_changes();
        let pins = &self.0.board().pins;
        changes
            .iter()
            .map(|change| (to_seconds(change.time), pins.name(change.pin), change.high))
            .collect()
    }

    fn start_profile(&mut self, functions: Vec<(u32, u32)>) {
        self.0.observers.profile = Some(Profile::new(&functions));
    }

    fn take_profile(&mut self) -> Vec<ProfileEntry> {
        self.0.observers.profile.as_mut().map(Profile::take_entries).unwrap_or_default()
    }

    fn start_sampling(&mut self, functions: Vec<(u32, u32)>) {
        self.0.start_sampling(functions);
    }

    fn take_samples(&mut self) -> Vec<Sample> {
        self.0.observers.sampler.as_mut().map(Sampler::take_samples).unwrap_or_default()
    }

    fn take_sequence<'py>(&mut self, py: Python<'py>) -> Bound<'py, PyBytes> {
        let numbers = self.0.take_sequence().into_flattened();
        PyBytes::new(py, &numbers.into_iter().flat_map(f64::to_ne_bytes).collect::<Vec<u8>>())
    }

    fn start_path_hashes(&mut self) {
        self.0.observers.path_hashes = Some(PathHashes::default());
    }

    fn take_path_hashes(&mut self) -> Vec<u64> {
        let hashes = self.0.observers.path_hashes.as_mut();
        hashes.map(|hashes| std::mem::take(&mut hashes.closed)).unwrap_or_default()
    }

    #[pyo3(signature = (path, *, windows_only = false, max_lines = 10_000_000))]
    fn start_trace(&mut self, path: PathBuf, windows_only: bool, max_lines: u64) -> PyResult<()> {
        self.0.observers.trace = Some(Trace::create(&path, windows_only, max_lines)?);
        Ok(())
    }

    fn stop_trace(&mut self) -> PyResult<bool> {
        Ok(self.0.observers.trace.take().map_or(Ok(true), Trace::finish)?)
    }

    #[getter]
    fn registers(&self) -> Vec<u32> {
        self.0.registers()
    }

    #[setter]
    fn set_registers(&mut self, values: Vec<u32>) -> PyResult<()> {
        self.0.set_registers(&values).map_err(PyValueError::new_err)
    }

    #[getter]
    fn time_s(&self) -> f64 {
        to_seconds(self.0.board().now())
    }

    #[getter]
    fn cycles(&self) -> u64 {
        self.0.board().timeline.counts.cycles
    }

    #[getter]
    fn instructions(&self) -> u64 {
        self.0.board().timeline.counts.instructions
    }

    #[getter]
    fn events(&self) -> u64 {
        self.0.events
    }

    #[getter]
    fn resets(&self) -> u64 {
        self.0.board().resets
    }

    #[getter]
    fn window_lowest_sp(&self) -> Option<u32> {
        self.0.window_lowest_sp()
    }

    fn take_stack_bytes(&mut self) -> Option<u32> {
        self.0.take_stack_bytes()
    }
}

#[pyfunction]
fn models() -> Vec<&'static str> {
    crate::model_names()
}

#[pymodule]
fn _simulator(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("ChipFault", module.py().get_type::<ChipFault>())?;
    module.add_class::<Chip>()?;
    module.add_class::<crate::gates::python::Circuit>()?;
    module.add_class::<Reuse>()?;
    module.add_class::<Span>()?;
    module.add_class::<ProfileEntry>()?;
    module.add_function(wrap_pyfunction!(models, module)?)
}
