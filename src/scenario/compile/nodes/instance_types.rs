//! The `instanceTypes` block, which takes the place of the catalogue.

use super::read_node_size;
use crate::base::limits;
use crate::control::node::karpenter::{InstanceType, InstanceTypes};
use crate::diagnostic::{Result, nearest};
use crate::document::Field;
use crate::manifest::selector::read_labels;
use crate::model::instance_types::catalogue;
use crate::scenario::schema::keys_of;

pub(super) fn read(field: &Field) -> Result<InstanceTypes> {
    let (mut entries, catalogue) = (field.entries()?, catalogue());
    if !field.is_present() {
        return Ok(catalogue);
    }
    if entries.is_empty() || entries.len() > limits::INSTANCE_TYPES {
        let what = format_args!("a map of 1 to {} types", limits::INSTANCE_TYPES);
        return Err(field.expected(
            what,
            "list those that your NodePools use, or remove it to use the catalogue",
        ));
    }
    entries.sort_by_key(|(name, _)| *name);
    entries.iter().map(|(name, entry)| read_type(name, entry, &catalogue)).collect()
}

/// Reads a type. One that has no `allocatable` takes from the catalogue whatever it leaves out.
fn read_type(name: &str, entry: &Field, catalogue: &InstanceTypes) -> Result<InstanceType> {
    entry.only(keys_of("instanceType"))?;
    let base = match entry.optional("allocatable", read_node_size)? {
        Some(allocatable) => InstanceType {
            name: name.to_owned(),
            allocatable,
            capacity: allocatable,
            price: entry.get("pricePerHour")?.non_negative()?,
            spot_price: None,
            labels: Default::default(),
        },
        None => catalogue.values().find(|it| it.name == name).cloned().ok_or_else(|| {
            let fix = match nearest(name, catalogue.values().map(|it| it.name.as_str())) {
                Some(meant) => {
                    format!("give its `allocatable` and `pricePerHour`; or did you mean `{meant}`?")
                }
                None => "give its `allocatable` and `pricePerHour`".to_owned(),
            };
            entry.refuse("the catalogue has no such type", fix)
        })?,
    };
    Ok(InstanceType {
        capacity: entry.optional("capacity", read_node_size)?.unwrap_or(base.capacity),
        price: entry.optional("pricePerHour", Field::non_negative)?.unwrap_or(base.price),
        spot_price: entry.optional("spotPricePerHour", Field::non_negative)?.or(base.spot_price),
        labels: base.labels.into_iter().chain(read_labels(&entry.get("labels")?)?).collect(),
        ..base
    })
}
