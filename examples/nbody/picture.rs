//! Draws the bodies from above.

use crate::gravity::Body;
use crate::support::Outcome;
use kernarg::math;
use kernarg::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A body lights pixels up to this far away.
const GLOW: i32 = 5;
/// The picture's width, in units of the simulation.
const SPAN: f32 = 9.0;
/// Of the even bodies and of the odd ones, which started in different galaxies.
const COLOURS: [[f32; 3]; 2] = [[1.0, 0.5, 0.2], [0.25, 0.55, 1.0]];
/// The light at a body's centre. It is summed in integers, so that the order does not matter.
const PEAK: f32 = 1024.0;

#[kernel]
fn shine(id: GlobalId, bodies: &[Body], size: [usize; 2], light: &[AtomicU32]) {
    let Some(body) = bodies.get(id.x()) else { return };
    let [width, height] = size.map(|pixels| pixels as f32);
    let [x, y, _] = body.place.map(|units| units * width / SPAN);
    let [x, y] = [width / 2.0 + x, height / 2.0 - y];
    for down in -GLOW..=GLOW {
        for across in -GLOW..=GLOW {
            let [column, row] = [x.round() + across as f32, y.round() + down as f32];
            if (0.0..width).contains(&column) && (0.0..height).contains(&row) {
                let square = (column - x) * (column - x) + (row - y) * (row - y);
                let amount = PEAK * (math::exp(-1.5 * square) + 0.08 * math::exp(-0.12 * square));
                let pixel = row as usize * size[0] + column as usize;
                light[2 * pixel + id.x() % 2].fetch_add(amount as u32, Relaxed);
            }
        }
    }
}

#[kernel]
fn develop(id: GlobalId, light: &[u32], exposure: f32, mut pixel: Each<[u8; 3]>) {
    let [even, odd] = [0, 1].map(|galaxy| light[2 * id.x() + galaxy] as f32 * exposure / PEAK);
    for (channel, value) in pixel.iter_mut().enumerate() {
        let sum = even * COLOURS[0][channel] + odd * COLOURS[1][channel];
        *value = (255.0 * (sum / (1.0 + sum)).sqrt()) as u8;
    }
}

/// Returns a PNG file's bytes.
pub fn draw(stream: &Stream, bodies: &Buffer<Body>, width: usize) -> Outcome<Vec<u8>> {
    let height = (width * 5).div_ceil(8);
    let (mut light, mut pixels) =
        (stream.zeros(2 * width * height)?, stream.zeros(width * height)?);
    shine::launch(stream, Grid::cover(bodies.len()), bodies, [width, height], &mut light)?;
    let exposure = (0.005 * pixels.len() as f32 / bodies.len() as f32).min(2.0);
    develop::launch(stream, Grid::cover(pixels.len()), &light, exposure, &mut pixels)?;
    let pixels = pixels.to_vec()?;
    assert!(pixels.iter().any(|&pixel| pixel != [0; 3]), "the picture is black");

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width.try_into()?, height.try_into()?);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(pixels.as_flattened())?;
    Ok(file)
}
