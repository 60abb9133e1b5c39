// The street map that --tiles asks for. Nothing else on the page makes a request.
const TILE_PIXELS = 256;
const MOST_TILE_LEVEL = 19;
const tileImages = new Map();

// The tiles that cover a rectangle of the drawing, at about their own size on the stage.
function tilesOver(first, last, scale) {
  const { west, east, north } = facts.map;
  const unitsInDegree = facts.width / (east - west);
  const z = clamp(Math.round(Math.log2((360 * unitsInDegree * scale) / TILE_PIXELS)), 0, MOST_TILE_LEVEL);
  const [across, degrees] = [2 ** z, 360 / 2 ** z];
  const [from, to] = [first, last].map(projected).map(({ x, y }) => ({
    column: Math.floor((x + 180) / degrees),
    line: clamp(Math.floor((180 - y) / degrees), 0, across - 1),
  }));
  const tiles = [];
  for (let column = from.column; column <= to.column; column++) {
    for (let line = from.line; line <= to.line; line++) {
      const address = { z, x: ((column % across) + across) % across, y: line };
      tiles.push({
        key: [z, column, line].join(),
        z,
        url: facts.tiles.replace(/\{([zxy])\}/g, (_, letter) => address[letter]),
        x: (column * degrees - 180 - west) * unitsInDegree,
        y: (north - 180 + line * degrees) * unitsInDegree,
        size: degrees * unitsInDegree,
      });
    }
  }
  return tiles;
}

// The tiles of the whole map stay beneath the others, to fill in while those load, and for print.
function loadTiles() {
  const corner = { x: view.width, y: view.height };
  const whole = tilesOver(
    { x: 0, y: wholeTop() },
    { x: facts.width, y: facts.height - wholeTop() },
    wholeScale(),
  );
  const near = tilesOver(toDrawing({ x: 0, y: 0 }), toDrawing(corner), view.scale);
  const wanted = new Map([...whole, ...near].map((tile) => [tile.key, tile]));
  for (const [key, { image }] of tileImages) {
    if (wanted.has(key)) continue;
    image.remove();
    tileImages.delete(key);
  }
  for (const [key, tile] of wanted) {
    if (tileImages.has(key)) continue;
    const image = element("img", { alt: "", hidden: true, src: tile.url });
    image.style.zIndex = tile.z;
    // Until a tile arrives, as it never will without a network, the page keeps its own coasts and towns.
    image.addEventListener("load", () => {
      image.hidden = false;
      stage.classList.add("tiled");
    });
    one("#tiles").append(image);
    tileImages.set(key, { tile, image });
  }
  moveTiles();
}

function moveTiles() {
  for (const { tile, image } of tileImages.values()) {
    const { x, y } = toStage(tile);
    image.style.left = `${(100 * x) / view.width}%`;
    image.style.top = `${(100 * y) / view.height}%`;
    // The overlap hides seams between tiles.
    image.style.width = `${(100 * (tile.size * view.scale + 0.5)) / view.width}%`;
  }
}

if (facts.tiles) {
  let waiting;
  on("view", () => {
    moveTiles();
    // A gesture passes through many levels that nobody looks at.
    clearTimeout(waiting);
    waiting = setTimeout(loadTiles, 120);
  });
}
