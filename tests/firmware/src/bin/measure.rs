//! Decides on the rows that the rig has put in flash, in every way that firmware can, and prints
//! counts as `name=value`.
#![no_std]
#![no_main]

use core::hint::black_box;
use core::slice;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m::peripheral::{SYST, syst::SystClkSource};
use cortex_m_semihosting::{debug, hprintln};
use pairtree_infer::format::MAX_FEATURES;
use pairtree_infer::{Error, Features, Lazy, Model, ModelRef, Stakes};

// These match `rig/measure.py`.
const BLOB: usize = 0x1_0000;
const ROWS: usize = 0x20_0000;

/// A larger blob is used only in place.
const COPY_CAPACITY: usize = 64 * 1024;

const SYSTICK_MASK: u32 = 0x00FF_FFFF;
const PAINT: u32 = 0xC5C5_C5C5;
const PAINTED_WORDS: usize = 1024;

/// What follows each row's features.
#[repr(C)]
struct Expected {
    stakes: [f32; 2],
    score: i32,
    action: u32,
}

#[derive(Default)]
struct Counts {
    mismatches: u32,
    ticks: u64,
    most_ticks: u32,
    reads: u32,
}

#[unsafe(no_mangle)]
#[inline(never)]
fn measured_load(bytes: &[u8], fingerprint: u32) -> Result<ModelRef<'_>, Error> {
    ModelRef::load(bytes, fingerprint)
}

#[unsafe(no_mangle)]
#[inline(never)]
fn measured_decide(model: &ModelRef, features: &[f32], stakes: &[f32; 2]) -> Option<u16> {
    decide(model, features, stakes)
}

#[inline(always)]
fn decide(model: &ModelRef, features: impl Features, stakes: &[f32; 2]) -> Option<u16> {
    if cfg!(feature = "stakes") {
        let [false_positive, false_negative] = *stakes;
        model.decide_with(features, Stakes { false_positive, false_negative }).ok()
    } else {
        model.decide(features).ok()
    }
}

#[inline(never)]
fn decide_nothing(_: &ModelRef, _: &[f32], _: &[f32; 2]) -> Option<u16> {
    None
}

type Decide = fn(&ModelRef, &[f32], &[f32; 2]) -> Option<u16>;

/// The SysTick ticks that one call takes, and its result.
#[inline(never)]
fn timed(decide: Decide, model: &ModelRef, row: &[f32], stakes: &[f32; 2]) -> (u32, Option<u16>) {
    let start = SYST::get_current();
    let action = black_box(decide)(model, row, stakes);
    (start.wrapping_sub(SYST::get_current()) & SYSTICK_MASK, action)
}

static WRAPS: AtomicU32 = AtomicU32::new(0);

#[cortex_m_rt::exception]
fn SysTick() {
    WRAPS.store(WRAPS.load(Relaxed) + 1, Relaxed);
}

/// The ticks that `work` takes, even if the counter wraps meanwhile.
fn long_timed<T>(systick: &mut SYST, work: impl FnOnce() -> T) -> u64 {
    systick.enable_interrupt();
    let start = SYST::get_current();
    black_box(work());
    let end = SYST::get_current();
    systick.disable_interrupt();
    (u64::from(WRAPS.load(Relaxed)) << 24) + u64::from(start) - u64::from(end)
}

/// Runs `work`, and returns the bytes of stack that it used below the caller's frame.
#[inline(always)]
fn with_stack_used<T>(work: impl FnOnce() -> T) -> (usize, T) {
    let top = cortex_m::register::msp::read() as *mut u32;
    // SAFETY: nothing lives below the stack pointer, and no interrupt is enabled.
    (1..=PAINTED_WORDS).for_each(|depth| unsafe { top.sub(depth).write_volatile(PAINT) });
    let result = work();
    let mut depth = PAINTED_WORDS;
    // SAFETY: as above.
    while depth > 0 && unsafe { top.sub(depth).read_volatile() } == PAINT {
        depth -= 1;
    }
    (4 * depth, result)
}

/// Decides through a closure, and returns the number of reads unless a feature was read twice.
fn reads(model: &ModelRef, row: &[f32], expected: &Expected, cache: &mut [f32]) -> Option<u32> {
    let mut asked = [0_u32; MAX_FEATURES / 32];
    let (mut reads, mut repeated) = (0, false);
    let mut lazy = Lazy::new(cache, |feature| {
        let (word, bit) = (&mut asked[feature / 32], 1 << (feature % 32));
        repeated |= *word & bit != 0;
        *word |= bit;
        reads += 1;
        row[feature]
    });
    let action = decide(model, &mut lazy, &expected.stakes)?;
    (u32::from(action) == expected.action && !repeated).then_some(reads)
}

/// The fingerprint, and the rows with what is expected of each.
fn input() -> (u32, impl Iterator<Item = (&'static [f32], &'static Expected)>) {
    // SAFETY: the rig writes these three words at `ROWS`, and then that many rows of that width.
    let [fingerprint, width, count] = unsafe { (ROWS as *const [u32; 3]).read() };
    let (width, first) = (width as usize, ROWS + size_of::<[u32; 3]>());
    let rows = (0..count as usize).map(move |index| {
        let row = (first + index * (4 * width + size_of::<Expected>())) as *const f32;
        // SAFETY: as above.
        unsafe { (slice::from_raw_parts(row, width), &*row.add(width).cast()) }
    });
    (fingerprint, rows)
}

#[inline(never)]
fn run(
    systick: &mut SYST,
    copy: &mut Model<COPY_CAPACITY>,
    cache: &mut [f32],
) -> Result<(), Error> {
    let (fingerprint, rows) = input();
    // SAFETY: the region is flash that nothing writes to.
    let region = unsafe { slice::from_raw_parts(BLOB as *const u8, ROWS - BLOB) };
    let (mut stack, model) =
        with_stack_used(|| black_box(measured_load as fn(_, _) -> _)(region, fingerprint));
    let model: ModelRef = model?;
    if model.is_per_row() && !model.has_costs() && !cfg!(feature = "stakes") {
        return Err(Error::NeedsStakes);
    }
    let load =
        long_timed(systick, || black_box(measured_load as fn(_, _) -> _)(region, fingerprint));
    let copy = if model.bytes().len() <= COPY_CAPACITY {
        copy.set(&model)?;
        copy.get()?
    } else {
        model
    };
    let mut counts = Counts::default();
    for (index, (row, expected)) in rows.enumerate() {
        if index < 100 {
            let decide = || black_box(measured_decide as Decide)(&model, row, &expected.stakes);
            stack = stack.max(with_stack_used(decide).0);
        }
        let (ticks, action) = timed(measured_decide, &model, row, &expected.stakes);
        let (idle, _) = timed(decide_nothing, &model, row, &expected.stakes);
        let reads = reads(&model, row, expected, &mut cache[..row.len()]);
        let agrees = action.map(u32::from) == Some(expected.action)
            && [model.score(row), copy.score(row)] == [Ok(expected.score); 2]
            && reads.is_some();
        counts.mismatches += u32::from(!agrees);
        counts.ticks += u64::from(ticks - idle);
        counts.most_ticks = counts.most_ticks.max(ticks - idle);
        counts.reads += reads.unwrap_or(0);
    }
    let Counts { mismatches, ticks, most_ticks, reads } = counts;
    hprintln!("mismatches={} ticks={} most_ticks={} load={}", mismatches, ticks, most_ticks, load);
    hprintln!("reads={} stack={}", reads, stack + size_of::<ModelRef>());
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut COPY: Model<COPY_CAPACITY> = Model::new();
    static mut CACHE: [f32; MAX_FEATURES] = [0.0; MAX_FEATURES];

    let mut systick = cortex_m::Peripherals::take().unwrap().SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(SYSTICK_MASK);
    systick.clear_current();
    systick.enable_counter();
    match run(&mut systick, COPY, CACHE) {
        Ok(()) => {}
        Err(Error::Unsupported(part)) => hprintln!("needs={}", part.feature()),
        Err(Error::NeedsStakes) => hprintln!("needs=stakes"),
        Err(error) => panic!("{error}"),
    }
    exit(debug::EXIT_SUCCESS)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    hprintln!("{}", info);
    exit(debug::EXIT_FAILURE)
}

fn exit(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}
