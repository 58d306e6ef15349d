//! Finds the `case` and `#if` arms around an offset, without looking at every earlier arm.

use symtrail_facts::Region;

/// For each region, the index of the last earlier one that is still open where it starts. Following
/// these from a region passes all that are open there, whether or not they nest.
#[derive(Clone)]
pub struct OpenRegions(Vec<Option<usize>>);

impl OpenRegions {
    /// The regions are in order of their starts.
    pub fn of(regions: &[Region]) -> OpenRegions {
        let mut open: Vec<usize> = Vec::new();
        let earlier = regions.iter().enumerate().map(|(index, region)| {
            while open.pop_if(|it| regions[*it].span.end <= region.span.start).is_some() {}
            let last = open.last().copied();
            open.push(index);
            last
        });
        OpenRegions(earlier.collect())
    }

    /// Returns the regions that hold an offset, outermost first.
    pub fn around<'r>(&self, regions: &'r [Region], offset: u32) -> Vec<&'r Region> {
        let last = regions.partition_point(|it| it.span.start <= offset).checked_sub(1);
        let open = std::iter::successors(last, |&index| self.0[index]).map(|index| &regions[index]);
        let mut around: Vec<_> = open.filter(|it| it.span.contains(offset)).collect();
        around.reverse();
        around
    }
}

#[cfg(test)]
mod tests {
    use symtrail_facts::RegionKind;
    use symtrail_facts::text::Span;

    use super::*;

    #[test]
    fn regions_that_nest_or_cross_are_found_as_a_scan_finds_them() {
        let spans = [(0, 20), (1, 4), (2, 9), (5, 6), (6, 12), (10, 30), (21, 22), (31, 32)];
        let regions = spans.map(|(start, end)| Region {
            span: Span { start, end },
            kind: RegionKind::Case { labels: Vec::new() },
        });
        let open = OpenRegions::of(&regions);
        for offset in 0..34 {
            let scanned: Vec<_> = regions.iter().filter(|it| it.span.contains(offset)).collect();
            assert_eq!(open.around(&regions, offset), scanned, "at {offset}");
        }
    }
}
