//! Trees, schemas and rows for tests: written out by hand, or random.

use fastrand::Rng;
use pairtree_infer::format::{Operand, Operator, Step};

use crate::core::{
    Decide, Ensemble, Feature, Kind, Node, Program, Rule, Scale, Schema, Split, Test, Totals, Tree,
};

pub const GAIN: Scale = Scale::Gain { unit: 1.0 };

/// The numbers that comparisons get wrong.
const AWKWARD: [f32; 12] = [
    0.0,
    -0.0,
    1e-45,
    -1e-45,
    1e-9,
    0.1,
    -0.1,
    3.0e38,
    f32::MAX,
    f32::MIN,
    f32::INFINITY,
    f32::NEG_INFINITY,
];

/// One feature for each entry of `levels`, which is numeric where that is 0.
pub fn schema(levels: &[usize]) -> Schema {
    let feature = |(index, &count): (usize, &usize)| Feature {
        name: format!("x{index}"),
        kind: match count {
            0 => Kind::Numeric,
            _ => Kind::Nominal((0..count).map(|code| format!("level {code}")).collect()),
        },
    };
    Schema {
        features: levels.iter().enumerate().map(feature).collect(),
        actions: vec!["wait".into(), "act".into()],
        decide: Decide::Fixed,
        policy: Default::default(),
    }
}

pub fn leaf(score: i32) -> Tree {
    Tree { nodes: vec![Node { split: None, score, totals: Totals::default() }] }
}

/// A split over two trees, whose own score is the mean of theirs.
pub fn split(test: Test, left: Tree, right: Tree) -> Tree {
    let mut tree = leaf((left.nodes[0].score + right.nodes[0].score) / 2);
    let [left, right] = [left, right].map(|child| {
        let start = tree.nodes.len() as u32;
        tree.nodes.extend(child.nodes.into_iter().map(|mut node| {
            if let Some(split) = &mut node.split {
                (split.left, split.right) = (split.left + start, split.right + start);
            }
            node
        }));
        start
    });
    tree.nodes[0].split = Some(Split { test, left, right });
    tree
}

pub fn at_most(feature: u16, threshold: f32, blank_left: bool) -> Test {
    Test { feature, rule: Rule::AtMost(threshold), blank_left }
}

pub fn one_of(feature: u16, codes: impl IntoIterator<Item = u16>, blank_left: bool) -> Test {
    Test { feature, rule: Rule::OneOf(codes.into_iter().collect()), blank_left }
}

pub fn sum_of(trees: Vec<Tree>, scale: Scale) -> Ensemble {
    Ensemble { trees, bias: 0, scale }
}

/// Grows a tree by splitting the leaf that `pick` chooses from those that there are.
pub fn grow(
    splits: usize,
    mut pick: impl FnMut(usize) -> usize,
    mut test: impl FnMut(usize) -> Test,
    mut score: impl FnMut() -> i32,
) -> Tree {
    let mut tree = leaf(score());
    let mut leaves = vec![0];
    for index in 0..splits {
        let at = leaves.swap_remove(pick(leaves.len()));
        let left = tree.nodes.len();
        tree.nodes[at].split =
            Some(Split { test: test(index), left: left as u32, right: left as u32 + 1 });
        tree.nodes.extend([score(), score()].into_iter().flat_map(|score| leaf(score).nodes));
        leaves.extend([left, left + 1]);
    }
    tree
}

pub fn random_tree(rng: &mut Rng, schema: &Schema, splits: usize, score_limit: i32) -> Tree {
    let (mut shapes, mut scores) = (rng.fork(), rng.fork());
    grow(
        splits,
        |leaves| shapes.usize(..leaves),
        |_| random_test(rng, schema),
        || scores.i32(-score_limit..=score_limit),
    )
}

/// A schema and trees that between them reach every layout and every form of test.
pub fn random_model(rng: &mut Rng) -> (Schema, Ensemble) {
    let width = pick(rng, &[1, 3, 12, 64, 65, 128, 129, 300]);
    let levels: Vec<usize> = (0..width).map(|_| pick(rng, &[0, 0, 0, 3, 31, 33, 300])).collect();
    let schema = schema(&levels);
    let count = pick(rng, &[1, 1, 2, 9]);
    let limit = if count == 1 { i16::MAX.into() } else { Ensemble::SUMMAND_LIMIT };
    let trees = (0..count).map(|_| {
        let splits = pick(rng, &[0, 1, 2, 7, 7, 30, 100, 650]);
        random_tree(rng, &schema, splits, limit)
    });
    let mut ensemble = sum_of(trees.collect(), GAIN);
    ensemble.bias = if count == 1 { 0 } else { rng.i32(-70_000..70_000) };
    (schema, ensemble)
}

/// A small model with any of the optional parts, and any way of deciding.
pub fn random_policy_model(rng: &mut Rng) -> (Schema, Ensemble) {
    let mut schema = schema(&[0, 0, 0, 5, 40, 300, 0, 0]);
    schema.policy.inputs = schema.features.split_off(6);
    let scale = pick(rng, &[GAIN, Scale::Votes { unit: 1.0 }, Scale::Probability { unit: 0.004 }]);
    let actions = if scale == GAIN { 2 } else { pick(rng, &[2, 2, 3, 5, 32]) };
    schema.actions = (0..actions).map(|action| format!("action {action}")).collect();
    let count = pick(rng, &[1, 2, 9]);
    let trees = (0..count).map(|_| {
        let splits = pick(rng, &[0, 1, 3, 12]);
        random_tree(rng, &schema, splits, 200)
    });
    let mut ensemble = sum_of(trees.collect(), scale);
    ensemble.bias = if count == 1 { 0 } else { rng.i32(-99..99) };

    let policy = &mut schema.policy;
    policy.blank_codes =
        (0..rng.usize(..9)).map(|_| (rng.u16(..8), rng.i8(-1..3).into())).collect();
    policy.derived = (0..rng.u16(..3)).map(|feature| (feature, random_program(rng, 1))).collect();
    let rules = 0..pick(rng, &[0, 0, 0, 1, 2]);
    policy.rules = rules.map(|_| (rng.u16(..actions), random_program(rng, 1))).collect();
    if !matches!(scale, Scale::Votes { .. }) {
        policy.offset = rng.i32(-1..=1) * rng.i32(0..80);
    }
    if matches!(scale, Scale::Probability { .. }) {
        // Many actions get plain prices, or one of them would nearly always be blank.
        let price = |rng: &mut Rng| Step {
            operator: Operator::Push,
            operand: Operand::Number(rng.f32() * 9.0 - 3.0),
        };
        let costs = |action| match action {
            1 | 2 => random_program(rng, 2),
            _ => Program { steps: vec![price(rng), price(rng)] },
        };
        policy.costs = (1..actions).map(costs).collect();
        schema.decide = Decide::PerRow;
    }
    (schema, ensemble)
}

/// Steps over eight places that leave this many values.
fn random_program(rng: &mut Rng, results: usize) -> Program {
    use Operator::*;
    let (mut program, least) = (Program { steps: Vec::new() }, pick(rng, &[0, 4, 12]));
    while program.steps.len() < least || program.results(8) != Some(results) {
        let rare =
            [Not, Abs, Blank, If, Power, Less, AtMost, Equal, Unequal, AtLeast, Greater, And, Or];
        let usual = [Push, Push, Add, Subtract, Multiply, Divide, Min, Max];
        let operator = if rng.u8(..3) == 0 { pick(rng, &rare) } else { pick(rng, &usual) };
        let operands =
            [Operand::Pop, Operand::Value(rng.u16(..8)), Operand::Number(random_number(rng))];
        program.steps.push(Step { operator, operand: pick(rng, &operands) });
        if program.results(8).is_none_or(|depth| depth > 4) {
            program.steps.pop();
        }
    }
    program
}

fn random_test(rng: &mut Rng, schema: &Schema) -> Test {
    let feature = rng.usize(..schema.features.len());
    match &schema.features[feature].kind {
        Kind::Numeric => at_most(feature as u16, random_number(rng), rng.bool()),
        Kind::Nominal(levels) => {
            let share = pick(rng, &[1.0, 3.0, levels.len() as f64 / 2.0]) / levels.len() as f64;
            let codes: Vec<u16> = (0..levels.len() as u16).filter(|_| rng.f64() < share).collect();
            one_of(feature as u16, codes, rng.bool())
        }
    }
}

fn random_number(rng: &mut Rng) -> f32 {
    if rng.u8(..4) == 0 { pick(rng, &AWKWARD) } else { f32::from(rng.i8(-20..20)) / 4.0 }
}

/// A row with values on and beside thresholds, any NaN, and codes that are no level's.
pub fn random_row(rng: &mut Rng, schema: &Schema) -> Vec<f32> {
    let value = |feature: &Feature| {
        let value = match &feature.kind {
            Kind::Nominal(levels) if rng.u8(..5) > 0 => rng.usize(..levels.len() + 2) as f32,
            _ => random_number(rng),
        };
        match rng.u8(..16) {
            0 => f32::from_bits(pick(rng, &[0x7FC0_0000, 0x7F80_0001, 0xFFC0_0000, u32::MAX])),
            1 => value.next_up(),
            2 => value.next_down(),
            3 => value + pick(rng, &[32.0, 65_536.0]),
            _ => value,
        }
    };
    schema.row().map(value).collect()
}

/// A row's score as the learner sees it, before any encoding.
pub fn learner_score(ensemble: &Ensemble, row: &[f32]) -> i32 {
    let leaves = ensemble.trees.iter().map(|tree| &tree.nodes[tree.leaf(|feature| row[feature])]);
    ensemble.bias + leaves.map(|leaf| leaf.score).sum::<i32>()
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
