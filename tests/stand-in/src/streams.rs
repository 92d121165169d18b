//! Streams that run as late as they can, with their events and graphs.
//!
//! A stream is named by the current device and its handle. Handle 0 is the device's default stream.

use crate::codes::{self, Outcome};
use crate::modules::{Dispatch, Function, Module};
use crate::{Behaviour, Driver};
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// When a stream reached a mark.
type Moment = Arc<OnceLock<Instant>>;

#[derive(Clone)]
pub(crate) enum Command {
    Copy { to: usize, from: usize, bytes: usize },
    Fill { at: usize, value: u8, bytes: usize },
    Launch(Option<Behaviour>, Dispatch),
    Mark(Moment),
    Follow(Mark),
}

impl Command {
    /// What it may use. Any aligned word of a kernel's arguments could be an address.
    pub fn addresses(&self) -> Vec<usize> {
        match self {
            Self::Copy { to, from, .. } => vec![*to, *from],
            Self::Fill { at, .. } => vec![*at],
            Self::Launch(_, dispatch) => {
                dispatch.arguments.as_chunks().0.iter().copied().map(usize::from_ne_bytes).collect()
            }
            Self::Mark(_) | Self::Follow(_) => Vec::new(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Mark {
    stream: (usize, usize),
    moment: Moment,
}

#[derive(Default)]
pub(crate) struct Stream {
    queue: VecDeque<Command>,
    /// What it has captured, and whether that forbids nothing to the rest of the process.
    capture: Option<(Vec<Command>, bool)>,
}

pub(crate) enum Object {
    Stream(usize, Stream),
    Event { timed: bool, mark: Option<Mark> },
    Graph(Vec<Command>),
    Module(Module),
    Function(Function),
}

/// The handles below this are the default streams.
const FIRST_HANDLE: usize = 0x100;

impl Driver {
    pub(crate) fn create(&mut self, object: Object) -> Outcome<usize> {
        self.last_handle = self.last_handle.max(FIRST_HANDLE) + 1;
        self.objects.insert(self.last_handle, object);
        Ok(self.last_handle)
    }

    pub(crate) fn object(&mut self, handle: usize) -> &mut Object {
        self.objects.get_mut(&handle).expect("a handle that was destroyed, or never made")
    }

    pub(crate) fn destroy(&mut self, handle: usize) -> Outcome {
        if let Object::Stream(device, _) = *self.object(handle) {
            self.wait((device, handle))?;
        }
        self.objects.remove(&handle);
        Ok(())
    }

    fn stream(&mut self, (device, handle): (usize, usize)) -> &mut Stream {
        if handle == 0 {
            self.objects.entry(device).or_insert_with(|| Object::Stream(device, Stream::default()));
        }
        match self.object(if handle == 0 { device } else { handle }) {
            Object::Stream(owner, stream) if *owner == device => stream,
            _ => panic!("not a stream of the current device"),
        }
    }

    fn streams(&self) -> impl Iterator<Item = (usize, usize, &Stream)> {
        self.objects.iter().filter_map(|(&handle, object)| match object {
            Object::Stream(device, stream) => Some((*device, handle, stream)),
            _ => None,
        })
    }

    pub(crate) fn queued(&self) -> impl Iterator<Item = &Command> {
        self.streams().flat_map(|(.., stream)| &stream.queue)
    }

    pub(crate) fn expect_no_capture(&self, what: &str) {
        let is_strict = |stream: &Stream| matches!(stream.capture, Some((_, false)));
        assert!(!self.streams().any(|(.., stream)| is_strict(stream)), "{what} spoiled a capture");
    }

    pub(crate) fn enqueue(&mut self, stream: (usize, usize), command: Command) -> Outcome {
        let stream = self.stream(stream);
        match (&mut stream.capture, &command) {
            (Some(_), Command::Mark(_) | Command::Follow(_)) => panic!("an event left a capture"),
            (Some((captured, _)), _) => captured.push(command),
            (None, _) => stream.queue.push_back(command),
        }
        Ok(())
    }

    /// Runs a stream's next command, and what that must follow. Says whether there was one.
    fn step(&mut self, stream: (usize, usize)) -> bool {
        let Some(command) = self.stream(stream).queue.pop_front() else { return false };
        // SAFETY: the ranges were checked when they were queued, and `free` checks the queues.
        unsafe {
            match command {
                Command::Copy { to, from, bytes } => (to as *mut u8).copy_from(from as _, bytes),
                Command::Fill { at, value, bytes } => (at as *mut u8).write_bytes(value, bytes),
                Command::Launch(kernel, dispatch) => kernel.iter().for_each(|run| run(&dispatch)),
                Command::Mark(moment) => _ = moment.set(Instant::now()),
                Command::Follow(mark) => self.reach(&mark),
            }
        }
        true
    }

    fn reach(&mut self, mark: &Mark) {
        while mark.moment.get().is_none() {
            assert!(self.step(mark.stream), "streams wait for each other");
        }
    }

    pub(crate) fn wait(&mut self, stream: (usize, usize)) -> Outcome {
        self.expect_no_capture("a wait");
        assert!(self.stream(stream).capture.is_none(), "waiting for a stream in capture");
        while self.step(stream) {}
        Ok(())
    }

    pub(crate) fn wait_for_device(&mut self, device: usize) -> Outcome {
        let own = self.streams().filter(|(owner, ..)| *owner == device).map(|(_, it, _)| it);
        own.collect::<Vec<_>>().into_iter().try_for_each(|handle| self.wait((device, handle)))
    }

    fn event(&mut self, handle: usize) -> (bool, &mut Option<Mark>) {
        let Object::Event { timed, mark } = self.object(handle) else { panic!("not an event") };
        (*timed, mark)
    }

    pub(crate) fn record(&mut self, event: usize, stream: (usize, usize)) -> Outcome {
        let moment = Moment::default();
        *self.event(event).1 = Some(Mark { stream, moment: moment.clone() });
        self.enqueue(stream, Command::Mark(moment))
    }

    pub(crate) fn follow(&mut self, stream: (usize, usize), event: usize) -> Outcome {
        let mark = self.event(event).1.clone();
        mark.map_or(Ok(()), |mark| self.enqueue(stream, Command::Follow(mark)))
    }

    pub(crate) fn wait_for_event(&mut self, event: usize) -> Outcome {
        self.expect_no_capture("a wait");
        self.event(event).1.clone().inspect(|mark| self.reach(mark));
        Ok(())
    }

    /// Each query that says no runs one command, so that polling ends.
    pub(crate) fn query(&mut self, event: usize) -> Outcome {
        self.expect_no_capture("a query");
        let pending = self.event(event).1.clone().filter(|mark| mark.moment.get().is_none());
        let Some(mark) = pending else { return Ok(()) };
        self.step(mark.stream);
        Err(codes::NOT_READY)
    }

    pub(crate) fn elapsed(&mut self, events: [usize; 2]) -> Outcome<f32> {
        let [start, end] = events.map(|event| match self.event(event) {
            (true, Some(mark)) => mark.moment.get().copied().ok_or(codes::NOT_READY),
            _ => Err(codes::INVALID_VALUE),
        });
        let (start, end) = (start?, end?);
        Ok(1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
    }

    pub(crate) fn is_capturing(&mut self, stream: (usize, usize)) -> bool {
        self.stream(stream).capture.is_some()
    }

    pub(crate) fn begin_capture(&mut self, stream: (usize, usize), relaxed: bool) -> Outcome {
        codes::require(self.stream(stream).capture.replace((Vec::new(), relaxed)).is_none())
    }

    pub(crate) fn end_capture(&mut self, stream: (usize, usize)) -> Outcome<usize> {
        let (commands, _) = self.stream(stream).capture.take().ok_or(codes::INVALID_VALUE)?;
        self.create(Object::Graph(commands))
    }

    pub(crate) fn graph(&mut self, handle: usize) -> Vec<Command> {
        let Object::Graph(commands) = self.object(handle) else { panic!("not a graph") };
        commands.clone()
    }

    pub(crate) fn replay(&mut self, graph: usize, stream: (usize, usize)) -> Outcome {
        assert!(!self.is_capturing(stream), "launching a graph into a capture");
        self.graph(graph).into_iter().try_for_each(|command| self.enqueue(stream, command))
    }
}
