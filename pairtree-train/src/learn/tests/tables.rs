//! Random tables, and shorthand for learning from them.

use fastrand::Rng;

use crate::core::{Blob, Decide, Ensemble, Feature, Kind, Parts, Rows, Schema, Silent, Stakes};
use crate::learn::{Fitted, LearnOptions, fit};

#[derive(Debug, Clone)]
pub struct Table {
    pub schema: Schema,
    pub rows: Rows,
}

impl Table {
    /// Each column comes with its number of levels, or 0 if it is numeric.
    pub fn new(columns: Vec<(usize, Vec<f32>)>, costs: [Vec<f64>; 2]) -> Self {
        let feature = |(at, (levels, _)): (usize, &(usize, Vec<f32>))| Feature {
            name: format!("x{at}"),
            kind: match levels {
                0 => Kind::Numeric,
                _ => Kind::Nominal((0..*levels).map(|level| level.to_string()).collect()),
            },
        };
        let features = columns.iter().enumerate().map(feature).collect();
        let schema = Schema {
            features,
            actions: vec!["0".into(), "1".into()],
            decide: Decide::Fixed,
            policy: Default::default(),
        };
        let (len, features) =
            (costs[0].len(), columns.into_iter().map(|(_, values)| values).collect());
        Self { schema, rows: Rows { len, features, costs: Some(costs.into()), ..Rows::default() } }
    }

    /// Ties, blanks, zero gaps, negative costs, and classes that interleave little or fully.
    pub fn awkward(random: &mut Rng, len: usize) -> Self {
        let column = |_| {
            let (shape, levels) = (random.u8(..6), random.usize(2..12));
            let blanks = [0.0, 0.0, 0.1, 0.7][random.usize(..4)];
            let value = |_| match shape {
                _ if random.f32() < blanks => f32::NAN,
                0 | 1 => random.usize(..levels) as f32,
                2 => (random.f32() * 80.0).round() - 40.0,
                3 if random.bool() => 0.0,
                _ => (random.f32() - 0.3).powi(3),
            };
            (if shape == 0 { levels } else { 0 }, (0..len).map(value).collect::<Vec<f32>>())
        };
        let mut columns: Vec<_> = (0..1 + len % 5).map(column).collect();
        if random.u8(..4) == 0 {
            columns.push(columns[0].clone());
        }
        let (signal, rate, gaps) =
            (random.f32() * random.f32(), 0.05 + 0.5 * random.f32(), random.u8(..6));
        let mut costs = [Vec::new(), Vec::new()];
        for row in 0..len {
            let wave: f32 =
                columns.iter().map(|(_, values)| (3.0 * values[row]).sin().max(-0.5)).sum();
            let positive = random.f32() < rate + signal * wave;
            let gap = match gaps {
                0 => [1.0, 5.0][usize::from(positive)],
                1 => f64::from(random.u8(..4)),
                2 => random.f64() + f64::from(positive) * 0.9,
                3 => f64::from(columns[0].1[row].abs().max(0.1)),
                4 => (12.0 * random.f64().powi(8)).exp(),
                _ => random.f64(),
            };
            let shared = f64::from(random.i8(-3..3));
            costs[usize::from(positive)].push(shared);
            costs[usize::from(!positive)].push(shared + gap);
        }
        let mut table = Self::new(columns, costs);
        if random.u8(..4) == 0 {
            table.rows.weights =
                Some((0..len).map(|_| 1.0 + f64::from(random.u8(..8)) / 2.0).collect());
        }
        table
    }

    /// Three numeric columns and a nominal one, whose effect on the label is scaled by `signal`.
    pub fn labelled(seed: u64, len: usize, signal: f32, decide: Decide) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut uniform = |scale: f32| (0..len).map(|_| random.f32() * scale).collect::<Vec<f32>>();
        let (a, b, c, draw, stake) =
            (uniform(1.0), uniform(1.0), uniform(1.0), uniform(1.0), uniform(4.0));
        let level: Vec<f32> = uniform(12.0).into_iter().map(f32::floor).collect();
        let label = |row: usize| {
            let effect = 3.0 * (a[row] - 0.5) + (9.0 * b[row]).sin() + level[row] % 2.0 - 0.5;
            draw[row] < 1.0 / (1.0 + (1.0 - signal * effect).exp())
        };
        let labels: Vec<u16> = (0..len).map(|row| label(row).into()).collect();
        let missed = (0..len).map(|row| f64::from(labels[row]) * f64::from(stake[row])).collect();
        let wasted = labels.iter().map(|&label| f64::from(1 - label)).collect();
        let mut table = Self::new(vec![(0, a), (0, b), (0, c), (12, level)], [missed, wasted]);
        (table.schema.decide, table.rows.labels) = (decide, Some(labels));
        if decide == Decide::PerRow {
            table.rows.stakes = Some(Stakes {
                false_positive: vec![1.0; len],
                false_negative: stake,
                further: Vec::new(),
            });
        }
        table
    }

    /// A shop of 150 with a risk of its own, a product of 100, and a price. A row is mostly positive
    /// if its shop is risky or its price is far above its product's usual one.
    pub fn many_levelled(seed: u64, len: usize, decide: Decide) -> Self {
        let mut random = Rng::with_seed(seed);
        let (mut columns, mut labels) = ([(); 3].map(|()| Vec::new()), Vec::new());
        for _ in 0..len {
            let (shop, product, is_dear) =
                (random.u16(..150), random.u16(..100), random.u8(..8) == 0);
            let price =
                f32::from(product * 37 % 100) + 5.0 * random.f32() + 40.0 * f32::from(is_dear);
            let values = [shop.into(), product.into(), price];
            columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
            labels
                .push(u16::from(random.f32() < if shop % 7 == 3 || is_dear { 0.9 } else { 0.03 }));
        }
        let costs = [1, 0].map(|wrong| labels.iter().map(|&it| f64::from(it == wrong)).collect());
        let mut table = Self::new([150, 100, 0].into_iter().zip(columns).collect(), costs);
        (table.schema.decide, table.rows.labels) = (decide, Some(labels));
        let stakes = Stakes {
            false_positive: vec![1.0; len],
            false_negative: vec![1.0; len],
            further: Vec::new(),
        };
        table.rows.stakes = (decide == Decide::PerRow).then_some(stakes);
        table
    }

    /// Realised costs of three actions, which are mostly noise, and each row's expected ones.
    pub fn three_actions(seed: u64, len: usize) -> (Self, Vec<[f64; 3]>) {
        let mut random = Rng::with_seed(seed);
        let columns = [(); 3].map(|()| Vec::from_iter((0..len).map(|_| random.f32())));
        let mean =
            |row: usize| [0.0, 1.0 - 2.0 * columns[0][row], 0.5 - f32::from(columns[1][row] > 0.6)];
        let means = Vec::from_iter((0..len).map(|row| mean(row).map(f64::from)));
        let mut costs =
            |action: usize| means.iter().map(|it| it[action] + 6.0 * random.f64()).collect();
        let mut table = Self::new(columns.map(|values| (0, values)).into(), [costs(0), costs(1)]);
        table.rows.costs.as_mut().unwrap().push(costs(2));
        table.schema.actions.push("2".into());
        (table, means)
    }

    /// The table of just these rows, in this order.
    pub fn pick(&self, rows: &[usize]) -> Self {
        Self { schema: self.schema.clone(), rows: self.rows.pick(rows) }
    }

    pub fn cost(&self, row: usize, action: usize) -> f64 {
        self.rows.costs.as_ref().unwrap()[action][row]
    }

    /// Learns with options written as JSON.
    pub fn fit(&self, options: serde_json::Value) -> Fitted {
        let options = LearnOptions {
            decide: Some(self.schema.decide),
            ..serde_json::from_value(options).unwrap()
        };
        fit(&self.schema, &self.rows, &options, &Silent).unwrap()
    }

    pub fn blob(&self, ensemble: &Ensemble) -> Blob {
        Blob::encode(&self.schema, ensemble, Parts::default()).unwrap()
    }

    /// The device's score for each row.
    pub fn scores(&self, ensemble: &Ensemble) -> Vec<i32> {
        let mut scores = vec![0; self.rows.len];
        self.blob(ensemble).score_columns(&self.rows.columns(), &mut scores);
        scores
    }

    /// What the device's decisions cost, tests aside.
    pub fn cost_of(&self, ensemble: &Ensemble) -> f64 {
        let blob = self.blob(ensemble);
        let cost = |(row, score): (usize, i32)| {
            let action = match &self.rows.stakes {
                Some(Stakes { false_positive, false_negative, .. }) => {
                    let (false_positive, false_negative) =
                        (false_positive[row], false_negative[row]);
                    blob.device()
                        .cut(pairtree_infer::Stakes { false_positive, false_negative })
                        .unwrap()
                        .action(score)
                }
                None => blob.device().action(score).unwrap(),
            };
            self.rows.weight(row) * self.cost(row, action.into())
        };
        self.scores(ensemble).into_iter().enumerate().map(cost).sum()
    }
}
