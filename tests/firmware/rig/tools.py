"""The boards, and the programs that build for them and run them."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

FIRMWARE = Path(__file__).resolve().parents[1]
ROOT = FIRMWARE.parents[1]
CMAKE = ROOT / "examples" / "cmake"
BUILD = ROOT / "target" / "bare-metal"
INSTALL = "`.ci/bare-metal --install` installs it on Debian"


class RigError(Exception):
    """A step failed, for the reason in the message."""


@dataclass(frozen=True)
class Board:
    """A machine that QEMU emulates."""

    name: str
    target: str
    gcc_flags: tuple[str, ...]
    # With `-icount shift=8` an instruction takes 256 ns, and SysTick runs at the core's clock.
    ticks_per_instruction: float
    # Gives the board at least 4 MiB of flash and 256 KiB of RAM.
    enlarged: tuple[str, ...] = ()

    def instructions(self, ticks: int) -> int:
        """Return the instructions that take this many ticks."""
        return round(ticks / self.ticks_per_instruction)


M0 = Board(
    "microbit",
    "thumbv6m-none-eabi",
    ("-mcpu=cortex-m0", "-mthumb"),
    4.096,
    ("-global", "nrf51-soc.flash-size=0x400000", "-global", "nrf51-soc.sram-size=0x40000"),
)
M4F = Board(
    "mps2-an386",
    "thumbv7em-none-eabihf",
    ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"),
    6.4,
)
BOARDS = (M0, M4F)


def _require(program: str | Path) -> None:
    if not shutil.which(program):
        message = f"{program} is missing; {INSTALL}"
        raise RigError(message)


def call(*command: str | Path, cwd: Path = ROOT, env: dict[str, str] | None = None) -> str:
    """Run a program that must succeed, and return its standard output."""
    _require(command[0])
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        message = f"{Path(command[0]).name} failed:\n{done.stderr or done.stdout}"
        raise RigError(message.rstrip())
    return done.stdout


@functools.cache
def cross_env(target: str) -> dict[str, str]:
    """Return Cargo's environment for a target, whose `core` is built if it is not installed."""
    env = {"CARGO_TARGET_DIR": str(BUILD)}
    rustlib = Path(call("rustc", "--print", "sysroot").strip()) / "lib" / "rustlib"
    if (rustlib / target).exists():
        return env
    if not (rustlib / "src").exists():
        message = (
            f"Rust's {target} target is missing; run `rustup target add {target}`, or {INSTALL}"
        )
        raise RigError(message)
    return env | {"RUSTC_BOOTSTRAP": "1", "CARGO_UNSTABLE_BUILD_STD": "core"}


def _artifacts(messages: str) -> list[Path]:
    built = [json.loads(line) for line in messages.splitlines()]
    return [Path(name) for name in [each for each in built if "filenames" in each][-1]["filenames"]]


def build(package: Path, target: str, *arguments: str) -> Path:
    """Build a package's one binary or library for a target, and return the file."""
    command = ("cargo", "rustc", "--release", "--message-format=json-render-diagnostics")
    messages = call(*command, "--target", target, *arguments, cwd=package, env=cross_env(target))
    return _artifacts(messages)[0]


@functools.cache
def c_library(target: str) -> Path:
    """Build `libpairtree.a` for a board, as the docs say."""
    library = BUILD / target / "libpairtree.a"
    call(ROOT / "pairtree-infer" / "ffi" / "build-library", target, library, env=cross_env(target))
    return library


@functools.cache
def pairtree_program() -> Path:
    """Return the command named by $PAIRTREE, or else build this repository's."""
    if named := os.environ.get("PAIRTREE"):
        return Path(named)
    call(ROOT / ".ci" / "build")
    return ROOT / "target" / "debug" / "pairtree"


def pairtree(*arguments: str | Path, cwd: Path | None = None) -> str:
    """Run `pairtree`."""
    return call(pairtree_program(), *arguments, cwd=cwd or Path.cwd())


def export_blob(model: str | Path, *options: str) -> bytes:
    """Return a model's blob."""
    with tempfile.TemporaryDirectory() as folder:
        pairtree("export", model, *options, "--format", "blob", "-o", Path(folder, "blob"))
        return Path(folder, "blob").read_bytes()


def emulate(board: Board, elf: Path, *arguments: str) -> str:
    """Run firmware until it exits through semihosting, and return what it printed."""
    _require("qemu-system-arm")
    quiet = ("-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none")
    semihosting = ("-semihosting-config", "enable=on,target=native")
    counting = ("-icount", "shift=8,sleep=off,align=off")
    qemu = ("qemu-system-arm", "-M", board.name, *quiet, *semihosting, *counting)
    return call("timeout", "600", *qemu, "-kernel", elf, *arguments)


def flashed(file: Path, address: int | None = None) -> tuple[str, str]:
    """Return QEMU's arguments for placing a hex file, or a binary one at an address."""
    place = "" if address is None else f",addr={address:#x},force-raw=on"
    return "-device", f"loader,file={str(file).replace(',', ',,')}{place}"


def counts(printed: str) -> dict[str, str]:
    """Parse firmware's `name=value` output."""
    return dict(pair.split("=", 1) for pair in printed.split())


def flash_and_ram(elf: Path) -> tuple[int, int]:
    """Return the bytes of code and constants, and the bytes of static RAM."""
    text, data, bss = map(int, call("arm-none-eabi-size", elf).splitlines()[1].split()[:3])
    return text, data + bss


def build_c(board: Board, elf: Path, *arguments: str | Path) -> Path:
    """Compile and link a C program whose output and exit status reach the host."""
    start = (CMAKE / "startup.c", "-T", CMAKE / "board.ld", "-nostartfiles")
    library = ("--specs=nano.specs", "--specs=rdimon.specs", "-Wl,--gc-sections")
    call("arm-none-eabi-gcc", *board.gcc_flags, "-O2", *start, *library, *arguments, "-o", elf)
    return elf
