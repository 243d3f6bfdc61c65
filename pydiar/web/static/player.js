// One audio element plays everything, so that two sounds never overlap.
const player = document.body.appendChild(new Audio());
const CLIPS_KEPT = 60;
const WAV_HEADER = 44;
const clipCache = new Map();
let playing = null;

// Resolves to a clip's address and samples.
function loadClip({ number, start, end }) {
  const url = address("/audio", { recording: number, start, end });
  if (!clipCache.has(url)) {
    const clip = request(url).then((response) => response.arrayBuffer()).then((bytes) => ({
      source: URL.createObjectURL(new Blob([bytes], { type: "audio/wav" })),
      samples: new Int16Array(bytes, WAV_HEADER),
    }));
    clip.catch(() => clipCache.delete(url));
    clipCache.set(url, clip);
  }
  if (clipCache.size > CLIPS_KEPT) {
    const [[oldest, clip]] = clipCache;
    clipCache.delete(oldest);
    clip.then(({ source }) => URL.revokeObjectURL(source), () => {});
  }
  return clipCache.get(url);
}

function stop() {
  playing?.finish(false);
}

// Resolves to whether it played to the end. `onTime` gets the seconds played, and may return false to stop.
function play(node, source, onTime) {
  stop();
  return new Promise((resolve, reject) => {
    const own = (playing = {
      node,
      finish(ended, error) {
        if (playing !== own) return;
        playing = null;
        player.pause();
        player.removeAttribute("src");
        player.load();  // This also ends the download.
        node.classList.remove("playing");
        node.style.removeProperty("--played");
        error ? reject(error) : resolve(ended);
      },
    });
    const follow = () => {
      if (playing !== own) return;
      if (onTime(player.currentTime) === false) return own.finish(true);
      requestAnimationFrame(follow);
    };
    node.classList.add("playing");
    Promise.resolve(source).then(async (url) => {
      if (playing !== own) return;
      player.onended = () => own.finish(true);
      player.onerror = () => own.finish(false, new Error("The audio could not be played."));
      player.src = url;
      await player.play();
      follow();
    }).catch((error) => own.finish(false, error.name === "NotAllowedError" ? null : error));
  });
}

function playClip(node, clip) {
  const source = loadClip(clip).then(({ source }) => source);
  return play(node, source, (time) => node.style.setProperty("--played", time / (clip.end - clip.start)));
}

const toggleClip = (node, clip) => (playing?.node === node ? stop() : playClip(node, clip).catch(complain));

function playButton(clip, label) {
  const node = button(element("span", { className: "icon" }), () => toggleClip(node, clip), "play");
  node.disabled = !clip;
  return labelled(node, label);
}

function waveform(samples, bars = 64) {
  const length = Math.ceil(samples.length / bars);
  const levels = Array.from({ length: bars }, (_, bar) =>
    Math.hypot(...samples.subarray(bar * length, (bar + 1) * length)));
  const loudest = Math.max(...levels, 1);
  return levels.map((level, index) => {
    const bar = element("i");
    bar.style.height = `${6 + 94 * (level / loudest)}%`;
    bar.style.setProperty("--at", index / bars);
    return bar;
  });
}
