//! Turns a chart of tuning results into a scene.

mod callouts;
mod frame;
mod heat_map;
mod model;
mod profiles;
mod scale;
mod scatter;
mod symbols;
#[cfg(test)]
mod tests;

pub(crate) use model::{Callout, Chart, ChartBody, HeatMap, Profile, Profiles, Scatter, Standing};

use super::DrawError;
use super::layout::{PANEL_GAP, draw_heading, finish};
use super::scene::Scene;
use crate::base::limits;

pub(super) fn scene(chart: &Chart) -> Result<Scene, DrawError> {
    let mut marks = Vec::new();
    let top = draw_heading(&chart.title, &chart.subtitle, &mut marks) + PANEL_GAP;
    let bottom = match &chart.body {
        ChartBody::Scatter(scatter) => scatter::draw(scatter, top, &mut marks),
        ChartBody::Profiles(profiles) => {
            DrawError::check("panels", profiles.panels.len(), limits::PROFILES)?;
            profiles::draw(profiles, top, &mut marks)
        }
        ChartBody::HeatMap(map) => {
            DrawError::check("columns", map.columns.len(), limits::CELLS_A_SIDE)?;
            DrawError::check("rows", map.rows.len(), limits::CELLS_A_SIDE)?;
            heat_map::draw(map, top, &mut marks)
        }
    };
    Ok(finish(marks, bottom))
}
