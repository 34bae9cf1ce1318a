use stat_types::{Groups, check_length};

use crate::Error;

/// Classes for [non-response](crate::DesignBuilder::nonresponse) that are as fine as `keys` allow
/// while each keeps `least` respondents, so that no weight rests on a handful.
///
/// The keys split the classes in turn, so the one that matters most comes first. A class's parts
/// that are too small stay together, and join its smallest other part if they are still too small.
///
/// ```
/// use survey_core::{Groups, response_classes};
///
/// let region = Groups::of(&["a", "a", "a", "b", "b", "c", "c"]);
/// let responded = [true, true, true, true, true, true, false];
/// let classes = response_classes(&[region], &responded, 2)?;
/// assert_eq!(classes.codes(), [0, 0, 0, 1, 1, 1, 1]);
/// # Ok::<(), survey_core::Error>(())
/// ```
///
/// # Errors
/// If the inputs differ in length.
pub fn response_classes(
    keys: &[Groups],
    responded: &[bool],
    least: usize,
) -> Result<Groups, Error> {
    let mut classes = Groups::single(responded.len());
    for key in keys {
        check_length("keys of non-response classes", responded.len(), key.len())?;
        let (parts, pairs) = classes.cross(key)?;
        let mut respondents = vec![0; parts.count()];
        for (&part, &responded) in parts.codes().iter().zip(responded) {
            respondents[part as usize] += usize::from(responded);
        }
        // The part that each one joins; the parts of a class are neighbours.
        let mut joins: Vec<usize> = (0..parts.count()).collect();
        let mut start = 0;
        for siblings in pairs.chunk_by(|a, b| a.0 == b.0) {
            let (large, small): (Vec<usize>, Vec<usize>) =
                (start..start + siblings.len()).partition(|&part| respondents[part] >= least);
            let pooled: usize = small.iter().map(|&part| respondents[part]).sum();
            let host = large.into_iter().min_by_key(|&part| respondents[part]);
            for &part in &small {
                joins[part] = host.filter(|_| pooled < least).unwrap_or(small[0]);
            }
            start += siblings.len();
        }
        let joined = parts.codes().iter().map(|&part| joins[part as usize] as u64);
        classes = Groups::from_bounded_keys(joined, parts.count() as u64).0;
    }
    Ok(classes)
}
