//! `share_screen`.

use data_encoding::BASE64;
use image::DynamicImage;
use jarvis_local_tools::Log;
use jarvis_protocol::SHARE_SCREEN;
use jarvis_testkit::VirtualDesktop;
use serde_json::{Value, json};

use crate::device::*;

pub fn decoded(output: &Value) -> DynamicImage {
    let picture =
        image::load_from_memory(&BASE64.decode(output["png"].as_str().unwrap().as_bytes()).unwrap()).unwrap();
    assert!(output["width"] == picture.width() && output["height"] == picture.height());
    picture
}

#[tokio::test]
async fn a_picture_leaves_only_with_consent_and_is_kept_nowhere() {
    let Some((device, _desktop)) = Device::with_desktop() else { return };
    device.unattended().await.refuses(SHARE_SCREEN, json!({}), "jarvis consent allow share_screen").await;

    let (tools, mut person) = device.attended().await;
    let (output, ()) = tokio::join!(tools.output(SHARE_SCREEN, json!({})), person.answer("y"));

    let picture = decoded(&output).into_rgb8();
    assert_eq!(picture.dimensions(), (VirtualDesktop::WIDTH, VirtualDesktop::HEIGHT));
    let mut channels = picture.get_pixel(200, 200).0.into_iter().zip(VirtualDesktop::COLOUR);
    assert!(channels.all(|(sent, shown)| sent.abs_diff(shown) <= 8));
    let log = json!(Log::new(&device.home()).read().unwrap()).to_string();
    assert!(log.contains("width") && !log.contains("iVBOR") && !device.home().join("screenshots").exists());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_screen_of_noise_is_made_small_enough_to_send_and_red_still_shows_on_a_dark_ground() {
    use x11rb::{connection::Connection, protocol::xproto::*};

    let Some((mut device, desktop)) = Device::with_desktop() else { return };
    let display = desktop.env().into_iter().find(|(name, _)| *name == "DISPLAY").unwrap().1;
    let (x, screen) = x11rb::connect(display.to_str()).unwrap();
    let Screen { root, width_in_pixels: width, height_in_pixels: height, root_depth, .. } =
        x.setup().roots[screen];
    let over_windows = CreateGCAux::new().subwindow_mode(SubwindowMode::INCLUDE_INFERIORS);
    let pen = GcontextWrapper::create_gc(&x, root, &over_windows).unwrap();
    let mut noise = vec![0; usize::from(width) * usize::from(height) * 4];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    // Two bands at the top, in the display's order of blue, green, red.
    for (band, colour) in noise.chunks_mut(usize::from(width) * 4 * 20).zip([[46, 30, 30, 0], [0, 0, 205, 0]])
    {
        band.chunks_mut(4).for_each(|pixel| pixel.copy_from_slice(&colour));
    }
    let drawn =
        x.put_image(ImageFormat::Z_PIXMAP, root, pen.gcontext(), width, height, 0, 0, 0, root_depth, &noise);
    drawn.unwrap().check().unwrap();

    // `output` fails for a result that is too large to send.
    let output = device.allowing_all().await.output(SHARE_SCREEN, json!({})).await;

    let picture = decoded(&output);
    assert!(
        output["grey"] == true && (500..VirtualDesktop::WIDTH).contains(&picture.width()),
        "{}",
        picture.width()
    );
    let shade =
        |row: u32| picture.to_luma8().get_pixel(9, row * picture.width() / VirtualDesktop::WIDTH).0[0];
    assert!(shade(30) > shade(10) + 60);
    assert!((picture.width() * 3).abs_diff(picture.height() * 4) <= 4);
}
