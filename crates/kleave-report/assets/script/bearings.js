// What tells the reader of a map where they are: the scale bar, towns, and how far off the nearest one is.
const towns = facts.towns.map(([name, x, y]) => ({ name, x, y }));
const PIXELS_FOR_A_TOWN = 16000;
const KM_AROUND_A_TOWN = 200;
const RADIAN = 180 / Math.PI;

// The map's own coordinates: degrees of longitude, and of latitude unless Mercator's projection stretches it.
function projected({ x, y }) {
  const { west, east, north, south } = facts.map;
  return { x: west + (x / facts.width) * (east - west), y: north + (y / facts.height) * (south - north) };
}

function latitudeAt(point) {
  const y = projected(point).y / RADIAN;
  return facts.map.mercator ? Math.atan(Math.sinh(y)) : y;
}

// The km that a unit of the drawing spans from west to east at a point.
function kmInUnit(point) {
  const { west, east, radius } = facts.map;
  return ((east - west) / facts.width / RADIAN) * radius * Math.cos(latitudeAt(point));
}

const kmAcross = () => (kmInUnit(middleOfView()) * view.width) / view.scale;

const visit = (town) => lookAt({ ...town, zoom: (kmInUnit(town) * facts.width) / KM_AROUND_A_TOWN });

function drawScale() {
  const [bar, across] = [one("#scale"), kmAcross()];
  const power = 10 ** Math.floor(Math.log10(across / 5));
  const km = power * ([5, 2].find((digit) => digit * power <= across / 5) ?? 1);
  bar.hidden = across > facts.map.mostKmForScale;
  bar.style.width = `${(100 * km) / across}%`;
  bar.textContent = km < 1 ? `${count(1000 * km)} m` : `${count(km)} km`;
  // Coasts and borders are good to a few km, so they fade before they put streets on the wrong side.
  stage.style.setProperty("--trust", clamp((across - 15) / 85, 0, 1).toFixed(1));
}

// "12 km north-east of Tulsa"
function whereabouts(point) {
  const town = least(towns, (town) => apart(town, point));
  const east = (point.x - town.x) * kmInUnit({ x: point.x, y: (point.y + town.y) / 2 });
  const north = (latitudeAt(point) - latitudeAt(town)) * facts.map.radius;
  const winds = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];
  const wind = winds.at(Math.round((Math.atan2(east, north) * 4) / Math.PI));
  const km = Math.round(Math.hypot(east, north));
  return km < 2 ? `Around ${town.name}` : `${count(km)} km ${wind} of ${town.name}`;
}

// The most prominent towns in view take the room that the groups' labels leave.
function drawTowns() {
  const marks = [];
  const most = Math.max(6, (view.width * view.height) / PIXELS_FOR_A_TOWN);
  for (const town of towns) {
    const { x, y } = toStage(town);
    if (marks.length >= most || !isOnStage({ x, y })) continue;
    // An estimate with room to spare, since measuring each name would slow the zoom.
    const width = 6.4 * town.name.length + 14;
    const side = [1, -1].find((side) => takeIfFree({ x: x + side * (width / 2 - 4), y, width, height: 20 }));
    if (!side) continue;
    const name = shape("text", { x: x + 5 * side, y, "text-anchor": side > 0 ? "start" : "end" }, town.name);
    marks.push(shape("g", {}, shape("rect", { x: x - 2, y: y - 2, width: 4, height: 4 }), name));
  }
  one("#towns").replaceChildren(...marks);
  one("#whereabouts").textContent = marks.length === 0 && towns.length > 0 ? whereabouts(middleOfView()) : "";
}
