//! The few things that C and Rust spell differently.

use pairtree_infer::format::{LN_TABLE, MATH_SOURCE};

use crate::export::device::source::array_lines;

/// A language to write.
#[derive(Clone, Copy)]
pub(in crate::export::device) enum Syntax<'a> {
    /// C99, with a lower-case prefix for every name.
    C(&'a str),
    Rust,
}

#[derive(Clone, Copy)]
pub(super) enum Type {
    Float,
    Signed,
    Unsigned,
    /// An action, or a refusal.
    Decision,
}

impl Syntax<'_> {
    pub(super) fn pick(self, c: String, rust: String) -> String {
        if matches!(self, Self::C(_)) { c } else { rust }
    }

    fn name(self, name: &str) -> String {
        if let Self::C(prefix) = self { format!("{prefix}_{name}") } else { name.into() }
    }

    /// One of the exported constants.
    pub(super) fn constant(self, name: &str) -> String {
        self.name(name).to_ascii_uppercase()
    }

    fn kind(self, kind: Type) -> String {
        let [c, rust] = match kind {
            Type::Float => ["float", "f32"],
            Type::Signed => ["int32_t", "i32"],
            Type::Unsigned => ["uint32_t", "u32"],
            Type::Decision => ["int", "Option<u16>"],
        };
        self.pick(c.into(), rust.into())
    }

    /// A call of a function of the prelude, or of one that takes the row.
    pub(super) fn call(self, function: &str, arguments: &[&str]) -> String {
        match (self, function, arguments) {
            (Self::Rust, "add", [a, b]) => format!("{a} + {b}"),
            (Self::Rust, "subtract", [a, b]) => format!("{a} - {b}"),
            (Self::Rust, "multiply", [a, b]) => format!("{a} * {b}"),
            (Self::Rust, "divide", [a, b]) => format!("{a} / {b}"),
            (Self::Rust, "abs", [a]) => format!("f32::abs({a})"),
            (Self::Rust, "bits", [a]) => format!("{a}.to_bits()"),
            _ => format!("{}({})", self.name(function), arguments.join(", ")),
        }
    }

    pub(super) fn number(self, number: f32) -> String {
        if number.is_finite() {
            return self.pick(format!("{number:?}f"), format!("{number:?}_f32"));
        }
        let bits = format!("{:#010X}", number.to_bits());
        self.pick(self.call("from_bits", &[&bits]), format!("f32::from_bits({bits})"))
    }

    pub(super) fn signed(self, bits: &str) -> String {
        self.pick(format!("(int32_t){bits}"), format!("({bits} as i32)"))
    }

    pub(super) fn wide(self, number: &str) -> String {
        self.pick(format!("(int64_t){number}"), format!("i64::from({number})"))
    }

    pub(super) fn bind(self, kind: Type, name: &str, value: &str) -> String {
        let kind = self.kind(kind);
        self.pick(format!("const {kind} {name} = {value};"), format!("let {name} = {value};"))
    }

    pub(super) fn variable(self, kind: Type, name: &str, value: &str) -> String {
        let kind = self.kind(kind);
        self.pick(format!("{kind} {name} = {value};"), format!("let mut {name}: {kind} = {value};"))
    }

    /// The line that opens a branch, which `}` closes.
    pub(super) fn branch(self, condition: &str) -> String {
        self.pick(format!("if ({condition}) {{"), format!("if {condition} {{"))
    }

    /// The lines that open and close a block, and the statement that leaves it.
    pub(super) fn block(self) -> [&'static str; 3] {
        match self {
            Self::C(_) => ["do {", "} while (0);", "break;"],
            Self::Rust => ["'tree: {", "}", "break 'tree;"],
        }
    }

    pub(super) fn decision(self, action: Option<usize>) -> String {
        let c = action.map_or("-1".into(), |action| action.to_string());
        self.pick(c, format!("{action:?}"))
    }

    /// The line that opens a function of a row, which `}` closes.
    pub(super) fn function(self, name: &str, result: Type) -> String {
        let (name, result) = (self.name(name), self.kind(result));
        self.pick(
            format!("static inline {result} {name}(const float *row) {{\n    (void)row;"),
            format!("pub fn {name}(row: &[f32; FEATURES]) -> {result} {{"),
        )
    }

    /// The declaration of a table of bytes, and the arguments that pass it.
    pub(super) fn table(self, number: usize, bytes: &[u8]) -> [String; 2] {
        let (name, len) = (self.name(&format!("table_{number}")), bytes.len());
        let lines = array_lines(bytes.iter().map(u8::to_string), 24);
        let upper = name.to_ascii_uppercase();
        [
            self.pick(
                format!("static const uint8_t {name}[{len}] = {{\n{lines}}};\n\n"),
                format!("static {upper}: [u8; {len}] = [\n{lines}];\n\n"),
            ),
            self.pick(format!("{name}, {len}"), format!("&{upper}")),
        ]
    }

    /// The functions that `code` calls. Rust takes its arithmetic from `pairtree-infer`'s source.
    pub(super) fn prelude(self, code: &str) -> String {
        let Self::C(prefix) = self else {
            let math = MATH_SOURCE.replace("\npub fn", "\nfn").replace("\npub st", "\nst");
            return format!("{math}\n{}\n", include_str!("prelude.rs"));
        };
        let table = array_lines(LN_TABLE.iter().map(|entry| format!("{entry:#010X}")), 8);
        let all = include_str!("prelude.h").replace("model_", &format!("{prefix}_"));
        let mut needed = String::new();
        // Each item uses only those before it.
        for item in all.trim_end().rsplit("\n\n") {
            let declared = item.rsplit("*/\n").next().and_then(|it| it.split(['(', '[']).next());
            let name = declared.and_then(|it| it.rsplit(' ').next()).unwrap_or_default();
            let uses = ['(', '['].map(|next| format!("{name}{next}"));
            if uses.iter().any(|it| code.contains(it) || needed.contains(it)) {
                needed = format!("{item}\n\n{needed}");
            }
        }
        needed.replace("\nLN_TABLE", &format!("\n{table}"))
    }
}
