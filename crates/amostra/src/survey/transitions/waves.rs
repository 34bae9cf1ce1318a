//! The rows of two periods, and which of them are one person's.

use stat_types::Groups;

use crate::message::setting;
use crate::pnadc::PERIOD;
use crate::survey::Between;
use crate::{Data, Error, Frame, Result};

pub(super) struct Waves {
    /// The periods as the table spells them.
    pub names: [String; 2],
    /// The rows of each, in order.
    pub rows: [Vec<u32>; 2],
}

impl Waves {
    /// The two periods that are `asked` for, or else the only two of PNAD Contínua.
    pub fn find(data: &Data, asked: Option<&Between>) -> Result<Self> {
        let column = asked.map_or(PERIOD, |asked| &asked.column);
        let frame = data.read_all(&[column])?;
        let (factor, levels) = match asked {
            Some(Between { levels: [first, second], .. }) if first.trim() == second.trim() => {
                return Err(Error::usage(format!("{} names {first} twice", setting("periods"))));
            }
            Some(asked) => asked.find(&frame, &[])?,
            None => (frame.factor(PERIOD)?, [0, 1]),
        };
        let names = factor.level_names();
        match &names[..] {
            [only] => {
                return Err(Error::data(format!(
                    "transitions need two periods, and the table has only {only}"
                )));
            }
            [_, _] => {}
            _ if asked.is_none() => {
                return Err(Error::usage(format!(
                    "the table has {} periods; choose two with {}",
                    names.len(),
                    setting("periods")
                )));
            }
            _ => {}
        }
        let members = factor.groups().members();
        Ok(Self {
            names: levels.map(|level| names[level].clone()),
            rows: levels.map(|level| members.of(level).to_vec()),
        })
    }

    /// The person of each row, by the columns that `identify` them in both periods.
    pub fn people(&self, frame: &Frame, identify: &[String]) -> Result<Groups> {
        let mut people = Groups::single(frame.len());
        for name in identify {
            let column = frame.key(name)?;
            if let Some(present) = column.present()
                && let Some(&row) =
                    self.rows.iter().flatten().find(|&&row| !present.value(row as usize))
            {
                let problem = "every row of the two periods needs one, to tell whose it is";
                return Err(frame.bad_value(name, row as usize, problem));
            }
            people = people.cross(&column.groups()).map_err(|error| Error::method(name, error))?.0;
        }
        Ok(people)
    }

    /// For each row of the table, that of the same person in the second period; `None` unless the
    /// row is of the first.
    pub fn later_rows(&self, data: &Data, people: &Groups) -> Result<Vec<Option<u32>>> {
        let person = |row: u32| people.codes()[row as usize] as usize;
        let mut rows_of = vec![[None; 2]; people.count()];
        for (wave, rows) in self.rows.iter().enumerate() {
            for &row in rows {
                if let Some(other) = rows_of[person(row)][wave].replace(row) {
                    let [first, second] =
                        [other, row].map(|row| data.source().locate(row as usize));
                    return Err(Error::data(format!(
                        "{first} and {second} are the same person in {}; {} must name all the \
                         columns that tell people apart",
                        self.names[wave],
                        setting("person")
                    )));
                }
            }
        }
        let mut later = vec![None; people.len()];
        self.rows[0].iter().for_each(|&row| later[row as usize] = rows_of[person(row)][1]);
        if later.iter().all(Option::is_none) {
            let [first, second] = &self.names;
            return Err(Error::data(format!(
                "periods {first} and {second} share nobody, so no transition is seen"
            )));
        }
        Ok(later)
    }
}
