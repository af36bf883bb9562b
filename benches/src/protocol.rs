//! Reads a time and a result from what a program printed.

use crate::process::Output;

/// What two builds must agree on.
#[derive(Debug, PartialEq)]
pub enum Answer {
    /// The hash on the `bits` line.
    Bits(String),
    /// All that was printed, by a program that does not follow the protocol.
    Whole { stdout: Vec<u8>, stderr: Vec<u8> },
}

#[derive(Debug, PartialEq)]
pub struct Reading {
    /// Always positive, so that ratios are finite.
    pub seconds: f64,
    pub answer: Answer,
    pub notes: Vec<String>,
}

/// A program follows the protocol if it prints one `seconds` line and one `bits` line.
pub fn read(output: Output) -> Reading {
    let text = String::from_utf8_lossy(&output.stdout);
    let values = |key: &str| -> Vec<_> {
        text.lines().filter_map(|line| line.strip_prefix(key)).map(str::trim).collect()
    };
    if let ([seconds], [bits]) = (&values("seconds ")[..], &values("bits ")[..])
        && let Ok(seconds) = seconds.parse::<f64>()
        && (0.0..f64::INFINITY).contains(&seconds)
    {
        let notes = values("note ").into_iter().map(str::to_owned).collect();
        return Reading { seconds: seconds.max(1e-9), answer: Answer::Bits((*bits).into()), notes };
    }
    let Output { stdout, stderr, seconds } = output;
    Reading { seconds, answer: Answer::Whole { stdout, stderr }, notes: Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(stdout: &str) -> Reading {
        read(Output { stdout: stdout.into(), stderr: b"log".into(), seconds: 9.0 })
    }

    #[test]
    fn a_program_reports_its_own_time_and_hash() {
        assert_eq!(
            reading("note two words\nseconds 0.25\nbits 00ff\nsum 3\n"),
            Reading {
                seconds: 0.25,
                answer: Answer::Bits("00ff".into()),
                notes: vec!["two words".into()]
            }
        );
    }

    #[test]
    fn a_time_too_short_to_print_stays_positive() {
        assert_eq!(reading("seconds 0.000\nbits 1\n").seconds, 1e-9);
    }

    #[test]
    fn anything_else_is_timed_by_the_wall_clock_and_compared_whole() {
        for stdout in [
            "",
            "seconds 1\n",
            "bits 1\n",
            "seconds soon\nbits 1\n",
            "seconds nan\nbits 1\n",
            "seconds -1\nbits 1\n",
            "seconds 1\nbits 1\nbits 2\n",
        ] {
            let answer = Answer::Whole { stdout: stdout.into(), stderr: b"log".into() };
            assert_eq!(reading(stdout), Reading { seconds: 9.0, answer, notes: Vec::new() });
        }
    }
}
