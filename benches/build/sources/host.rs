//! Ordinary host code: parsing, collections, traits, errors and formatting.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
struct Order {
    item: String,
    count: u32,
    price: f64,
}

#[derive(Debug)]
enum Problem {
    Missing(&'static str),
    Count(std::num::ParseIntError),
    Price(std::num::ParseFloatError),
}

impl fmt::Display for Problem {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(field) => write!(to, "no {field}"),
            Self::Count(error) => write!(to, "bad count: {error}"),
            Self::Price(error) => write!(to, "bad price: {error}"),
        }
    }
}

impl std::error::Error for Problem {}

impl FromStr for Order {
    type Err = Problem;

    fn from_str(line: &str) -> Result<Self, Problem> {
        let mut words = line.split_whitespace();
        let mut next = |field| words.next().ok_or(Problem::Missing(field));
        Ok(Self {
            item: next("item")?.to_lowercase(),
            count: next("count")?.parse().map_err(Problem::Count)?,
            price: next("price")?.parse().map_err(Problem::Price)?,
        })
    }
}

trait Rule {
    fn discount(&self, order: &Order) -> f64;
}

struct Bulk(u32);

impl Rule for Bulk {
    fn discount(&self, order: &Order) -> f64 {
        if order.count >= self.0 { 0.1 } else { 0.0 }
    }
}

struct Listed(HashMap<String, f64>);

impl Rule for Listed {
    fn discount(&self, order: &Order) -> f64 {
        self.0.get(&order.item).copied().unwrap_or_default()
    }
}

#[derive(Debug, Default)]
struct Total {
    orders: Vec<Order>,
    cost: f64,
}

fn totals(orders: Vec<Order>, rules: &[Box<dyn Rule>]) -> BTreeMap<String, Total> {
    let mut totals = BTreeMap::<_, Total>::new();
    for order in orders {
        let discount = rules.iter().map(|rule| rule.discount(&order)).fold(0.0, f64::max);
        let total = totals.entry(order.item.clone()).or_default();
        total.cost += f64::from(order.count) * order.price * (1.0 - discount);
        total.orders.push(order);
    }
    totals
}

fn report(totals: &BTreeMap<String, Total>) -> String {
    let mut rows: Vec<_> = totals.iter().collect();
    rows.sort_by(|a, b| b.1.cost.total_cmp(&a.1.cost));
    let line = |(item, total): (&String, &Total)| {
        format!("{item:12} {:4} {:8.2}", total.orders.len(), total.cost)
    };
    rows.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn run(text: &str) -> String {
    let listed = Listed(HashMap::from([("plum".to_owned(), 0.25)]));
    let rules: [Box<dyn Rule>; 2] = [Box::new(Bulk(1000)), Box::new(listed)];
    match text.lines().map(str::parse).collect::<Result<Vec<Order>, _>>() {
        Ok(orders) => report(&totals(orders, &rules)),
        Err(problem) => problem.to_string(),
    }
}
