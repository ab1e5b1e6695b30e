// Starts the exported page.

const collection = new ExportedCollection(JSON.parse(byId("videos").textContent));
const page = new Page(collection);
const blank = collection.blankVideos.map((video) => video.name);

say(byId("blank"), blank.length ? `These are blank, or all their cues were deleted: ${blank.join(", ")}` : "");
byId("search").addEventListener("focus", () => setTimeout(() => collection.searcher()));
addEventListener("storage", ({ key, newValue }) => page.take(storedEntry(key, newValue))); // from another tab
// @ts-expect-error: see basics.js
await takeCorrections(collection, storedInBrowser(), () => document.body.ariaBusy || page.refresh());
page.start();
