const SIDE = 128;

/** The middle of a picture, as a `data:` URL that is well within the Core's 64 KiB. */
export async function avatarOf(file: File): Promise<string> {
  const picture = await createImageBitmap(file).catch(() => {
    throw new Error("that file cannot be read as a picture; choose a PNG, JPEG or WebP");
  });
  const canvas = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE });
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot resize a picture");
  // JPEG has no transparency, and would turn it black.
  context.fillStyle = "white";
  context.fillRect(0, 0, SIDE, SIDE);
  context.imageSmoothingQuality = "high";
  const side = Math.min(picture.width, picture.height);
  const [left, top] = [(picture.width - side) / 2, (picture.height - side) / 2];
  context.drawImage(picture, left, top, side, side, 0, 0, SIDE, SIDE);
  return canvas.toDataURL("image/jpeg", 0.9);
}
