//! Ctrl-C, SIGTERM and SIGHUP end a live input, so that the command can save its work.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

const POLL: Duration = Duration::from_millis(50);
/// `timeout` and launchers deliver one request twice, so a signal counts as a second one only after this long.
const REPEAT: Duration = Duration::from_secs(1);
/// What a pipe holds.
const CHUNK_BYTES: usize = 1 << 16;
/// Input that was sent before the signal is in the channel, in the reading thread's hands, or in the pipe.
const CHUNKS_UNDER_WAY: usize = 3;

static ASKED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// From now on, the first signal only sets [`is_asked`]. A later SIGINT or SIGTERM ends the process.
pub fn watch() -> io::Result<()> {
    let (asked, insists) = (Arc::<AtomicBool>::default(), Arc::<AtomicBool>::default());
    if ASKED.set(Arc::clone(&asked)).is_err() {
        return Ok(());
    }
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, Arc::clone(&insists))?;
        flag::register(signal, Arc::clone(&asked))?;
    }
    #[cfg(unix)]
    if !is_under_nohup() {
        flag::register(signal_hook::consts::SIGHUP, asked)?;
    }
    thread::spawn(move || {
        while !is_asked() {
            thread::sleep(POLL);
        }
        thread::sleep(REPEAT);
        insists.store(true, Ordering::SeqCst);
    });
    Ok(())
}

pub fn is_asked() -> bool {
    ASKED.get().is_some_and(|asked| asked.load(Ordering::SeqCst))
}

/// False for the error of a last frame that the signal cut short.
pub fn is_whole<T, E>(frame: &Result<T, E>) -> bool {
    frame.is_ok() || !is_asked()
}

/// Linux lists the ignored signals as a mask, whose lowest bit is SIGHUP.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()).is_some_and(|mask| mask & 1 == 1)
}

/// A stream that a signal ends, even while it is silent. Its last line may then be cut short.
pub struct Input {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
    chunks_left: usize,
}

impl Input {
    pub fn new(stream: impl Read + Send + 'static) -> io::Result<Self> {
        watch()?;
        let (sender, chunks) = mpsc::sync_channel(1);
        thread::spawn(move || {
            let mut stream = BufReader::with_capacity(CHUNK_BYTES, stream);
            loop {
                let chunk = stream.fill_buf().map(<[u8]>::to_vec);
                let length = chunk.as_ref().map_or(0, Vec::len);
                if sender.send(chunk).is_err() || length == 0 {
                    break;
                }
                stream.consume(length);
            }
        });
        Ok(Self { chunks, chunk: Cursor::default(), chunks_left: CHUNKS_UNDER_WAY })
    }
}

impl Read for Input {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        while self.chunk.fill_buf()?.is_empty() && self.chunks_left > 0 {
            self.chunks_left -= usize::from(is_asked());
            match self.chunks.recv_timeout(POLL) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.chunk.read(bytes)
    }
}
