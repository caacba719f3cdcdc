//! Makes `fixtures/synthetic-campaign.csv.gz`, the invented campaign of the marketing guide.
//!
//! `UPDATE_FIXTURES=1 cargo test --test suite synthetic_campaign` writes the file again.

use fastrand::Rng;

use super::synthetic_loans::{assert_is_fixture, humped, pick};

const HEADER: &str = "customer,months_since_order,orders,channel,region,arm,opened,spend\n";
const CUSTOMERS: u32 = 30_000;
const MEAN_SPEND: f64 = 100.0;

/// The chance of an order. Regulars order anyway, a letter wakes shop customers who have been away
/// for a while, and a voucher wins over web customers with few orders.
fn chance(months: f64, orders: f64, channel: &str, arm: &str) -> f64 {
    let usual = 0.02 + 0.02 * orders * (1.0 - months / 30.0);
    match (arm, channel) {
        ("letter", "shop" | "phone") if months > 8.0 => usual + 0.1,
        ("voucher", "web") if orders <= 3.0 => usual + 0.25,
        _ => usual,
    }
}

/// What the guide's margin and costs make of an arm, on average.
pub fn true_gain(months: f64, orders: f64, channel: &str, arm: &str) -> f64 {
    let cost = match arm {
        "letter" => 1.0,
        "voucher" => 3.0,
        _ => 0.0,
    };
    let lift = chance(months, orders, channel, arm) - chance(months, orders, channel, "none");
    0.4 * MEAN_SPEND * lift - cost
}

fn customer(rng: &mut Rng, number: u32) -> String {
    let (months, orders) = (rng.u8(1..=24), 1 + (12.0 * rng.f64() * rng.f64()) as u8);
    let channel = pick(rng, &["web", "web", "shop", "phone"]);
    let region = pick(rng, &["north", "south", "east", "west"]);
    let arm = pick(rng, &["none", "letter", "voucher"]);
    let buys = rng.f64() < chance(months.into(), orders.into(), channel, arm);
    let opened = if arm != "none" && (buys || rng.u8(..3) == 0) { "yes" } else { "no" };
    let spend = if buys { (4.0 * MEAN_SPEND * humped(rng) * humped(rng)).round() } else { 0.0 };
    format!("SYN-{number:05},{months},{orders},{channel},{region},{arm},{opened},{spend}\n")
}

#[test]
fn the_fixture_is_what_the_seed_gives() {
    let mut rng = Rng::with_seed(2026);
    let customers: String = (1..=CUSTOMERS).map(|number| customer(&mut rng, number)).collect();
    assert_is_fixture(&(HEADER.to_owned() + &customers), "fixtures/synthetic-campaign.csv.gz");
}
