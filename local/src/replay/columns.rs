//! Which column of a sheet is the item, the verifier and the label.

use anyhow::bail;

/// The headings that a column may have, in lowercase and without punctuation.
type Headings = &'static [&'static str];

const ITEM: Headings = &["item", "itemid", "task", "taskid", "id"];
const VERIFIER: Headings = &[
    "verifier",
    "verifierid",
    "worker",
    "workerid",
    "annotator",
    "rater",
    "judge",
];
const LABEL: Headings = &["label", "answer", "vote", "verdict", "pass", "truth"];

#[derive(clap::Args)]
pub struct Flags {
    /// The heading of the column that names each item
    #[arg(long, value_name = "HEADING")]
    item_column: Option<String>,
    /// The heading of the column that names who answered
    #[arg(long, value_name = "HEADING")]
    verifier_column: Option<String>,
    /// The heading of the column that holds the answer
    #[arg(long, value_name = "HEADING")]
    label_column: Option<String>,
}

#[derive(Clone)]
pub struct Column {
    headings: Headings,
    /// The heading that its flag gives.
    given: Option<String>,
    /// Whether a sheet that lacks that heading may have one of the usual ones instead.
    may_differ: bool,
}

impl Flags {
    /// The item, the verifier and the label, in the file of votes.
    pub fn columns(&self) -> [Column; 3] {
        [
            (ITEM, &self.item_column),
            (VERIFIER, &self.verifier_column),
            (LABEL, &self.label_column),
        ]
        .map(|(headings, given)| Column {
            headings,
            given: given.clone(),
            may_differ: false,
        })
    }
}

impl Column {
    /// The same column in a file of true labels.
    pub fn elsewhere(&self) -> Self {
        Self {
            may_differ: true,
            ..self.clone()
        }
    }

    pub fn name(&self) -> &'static str {
        self.headings[0]
    }

    pub fn is_in(&self, header: &[String]) -> bool {
        !self.candidates(header).is_empty()
    }

    /// What to do about a header that lacks it.
    pub fn remedy(&self) -> String {
        let name = self.name();
        match &self.given {
            Some(given) => format!("it has no column {given:?}, which --{name}-column names"),
            None => format!("the {name} column is missing, so name it with --{name}-column"),
        }
    }

    /// The places in `header` where it could be.
    fn candidates(&self, header: &[String]) -> Vec<usize> {
        let headings: Vec<String> = header.iter().map(|cell| heading(cell)).collect();
        let named = |names: &[&str]| -> Vec<usize> {
            (0..header.len())
                .filter(|place| names.contains(&headings[*place].as_str()))
                .collect()
        };
        let given = self.given.as_ref().map(|given| named(&[&heading(given)]));
        if let Some(given) = given.filter(|places| !places.is_empty() || !self.may_differ) {
            return given;
        }
        // Its own name is beyond doubt.
        let mut certain = [self.name(), &format!("{}id", self.name())]
            .map(|name| named(&[name]))
            .into_iter();
        certain
            .find(|places| !places.is_empty())
            .unwrap_or_else(|| named(self.headings))
    }
}

fn heading(cell: &str) -> String {
    cell.chars()
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// The place of each of `columns`, which `header` has all of. It refuses to guess between two.
pub fn locate<const CELLS: usize>(
    header: &[String],
    columns: [&Column; CELLS],
) -> anyhow::Result<[usize; CELLS]> {
    let candidates = columns.map(|column| column.candidates(header));
    for (column, places) in columns.iter().zip(&candidates) {
        let (name, first, mut rivals) =
            (column.name(), heading(&header[places[0]]), places.clone());
        if places[1..]
            .iter()
            .any(|place| heading(&header[*place]) == first)
        {
            bail!("two columns are named {:?}; keep one", header[places[0]]);
        }
        if candidates
            .iter()
            .filter(|other| other.contains(&places[0]))
            .count()
            > 1
        {
            bail!(
                "{:?} is taken for two of the columns; name each with its own flag",
                header[places[0]]
            );
        }
        // An export's `id` is often the row's own, beside another id that is the item's.
        if first == "id" && column.given.as_deref().map(heading).as_ref() != Some(&first) {
            let is_free = |place: &usize| !candidates.iter().flatten().any(|taken| taken == place);
            rivals.extend(
                (0..header.len())
                    .filter(is_free)
                    .filter(|place| heading(&header[*place]).ends_with("id")),
            );
        }
        if rivals.len() > 1 {
            let rivals: Vec<String> = rivals
                .iter()
                .map(|place| format!("{:?}", header[*place]))
                .collect();
            bail!(
                "which column is the {name}, {}? Say with --{name}-column",
                rivals.join(" or ")
            );
        }
    }
    Ok(candidates.map(|places| places[0]))
}
