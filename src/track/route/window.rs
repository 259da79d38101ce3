//! The stops that the filter runs on: all of them, or in a large map those of the places that were looked up.

use super::filter::Leg;
use super::graph::Graph;

#[derive(Debug, Default)]
pub(super) struct Window {
    /// The graph's indices of its stops, in order. The fields below count within this list.
    pub stops: Vec<usize>,
    pub legs: Vec<Leg>,
    pub branches: Vec<Vec<usize>>,
}

impl Window {
    pub fn of(graph: &Graph, stops: impl IntoIterator<Item = usize>) -> Self {
        let mut stops = Vec::from_iter(stops);
        stops.sort_unstable();
        stops.dedup();
        let leg_of = |stop: usize| graph.legs.partition_point(|leg| leg.stops.end <= stop);
        let (mut legs, mut start) = (Vec::new(), 0);
        for own in stops.chunk_by(|&a, &b| a + 1 == b && graph.legs[leg_of(a)].stops.contains(&b)) {
            legs.push(Leg { stops: start..start + own.len(), ..graph.legs[leg_of(own[0])] });
            start += own.len();
        }
        let within = |&stop: &usize| {
            graph.stops[stop].branches.iter().filter_map(|it| stops.binary_search(it).ok()).collect()
        };
        Self { branches: stops.iter().map(within).collect(), stops, legs }
    }
}
