//! Compares versions with what manifests ask for, across the notations of package managers.

use semver::{Version, VersionReq};

/// Reads the numbers at the first digit, so that `v1.2`, `release-1.2.0` and `1.2.0-jre` are alike.
pub(crate) fn parse(text: &str) -> Option<Version> {
    let digits = &text[text.find(|it: char| it.is_ascii_digit())?..];
    let end = digits.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(digits.len());
    let mut numbers = digits[..end].split('.').map_while(|number| number.parse().ok());
    Some(Version::new(numbers.next()?, numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)))
}

/// Whether a version is one of those asked for. A bare version asks for itself alone.
pub(crate) fn satisfies(version: &Version, requirement: &str) -> bool {
    requirement.split("||").any(|alternative| {
        let mut operator = String::new();
        let mut comparisons = Vec::new();
        for word in alternative.split([' ', ',']).filter(|word| !word.is_empty()) {
            let (signs, number) =
                word.split_at(word.find(|it| !"<>=!~^".contains(it)).unwrap_or(word.len()));
            operator += signs;
            if !number.is_empty() {
                comparisons.push((std::mem::take(&mut operator), number.trim_start_matches('v')));
            }
        }
        !comparisons.is_empty()
            && comparisons.iter().all(|(operator, number)| holds(version, operator, number))
    })
}

fn holds(version: &Version, operator: &str, number: &str) -> bool {
    let number = number.split(['-', '+']).next().unwrap_or_default();
    let operator = match operator {
        "!=" => return !holds(version, "=", number),
        "" | "==" | "===" if number.contains(['*', 'x']) => "",
        "" | "==" | "===" => "=",
        // Python's `~=` lets the last part that is written grow.
        "~=" if number.matches('.').count() < 2 => "^",
        "~=" => "~",
        other => other,
    };
    VersionReq::parse(&format!("{operator}{number}")).is_ok_and(|it| it.matches(version))
}

#[cfg(test)]
mod tests {
    #[test]
    fn requirements_of_each_notation_admit_the_right_versions() {
        for (requirement, admitted, refused) in [
            ("^0.3", "0.3.9", "0.4.0"),
            ("v1.2.0", "v1.2.0", "v1.3.0"),
            (">= 1.0, <2, != 1.5.0", "1.4", "1.5"),
            (">=1 <2 || 4.x", "4.1.0", "3.0.0"),
            ("~=1.4", "1.9", "2.0"),
            ("33.0.0-jre", "release-33.0.0", "32.1.3-jre"),
        ] {
            let fits = |version| super::satisfies(&super::parse(version).unwrap(), requirement);
            assert!(fits(admitted) && !fits(refused), "{requirement}");
        }
    }
}
