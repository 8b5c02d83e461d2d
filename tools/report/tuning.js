// The page of tuning results: for each case its answer, its trials as charts, and its tables.
'use strict';

const mostFailures = 20;
const times = speedup => (speedup === null ? '' : quantity(speedup, 'x'));

// Each trial's speed-up against some number. Failures are ticks along the bottom.
function trialCard({trials, variant}, title, xTitle, number, xScale, inOrder) {
  const speedups = [0.98, 1.02, ...trials.map(trial => trial.speedup)];
  const plot = frame(440, 240, xScale, linearScale(extent(speedups), 'x'), xTitle, 48);
  plot.markLevel(1, '');
  const steps = [];
  let best = 0;
  for (const trial of inOrder ? trials.filter(({speedup}) => speedup) : []) {
    if (best > 0) steps.push([plot.x(number(trial)), plot.y(best)]);
    best = Math.max(best, trial.speedup);
    steps.push([plot.x(number(trial)), plot.y(best)]);
  }
  const won = trial => trial.variant === variant;
  const marks = [...trials].sort((a, b) => won(a) - won(b)).map(trial => {
    const x = plot.x(number(trial));
    const tip = svg('title', {}, `${trial.variant}: ${times(trial.speedup) || trial.reason}`);
    const look = won(trial) ? {r: 5, fill: colour(1)} : {r: 2.5, fill: colour(0), opacity: 0.5};
    return trial.speedup === null
      ? svg('line', {x1: x, x2: x, y1: plot.bottom - 7, y2: plot.bottom, stroke: 'var(--bad)'}, tip)
      : svg('circle', {cx: x, cy: plot.y(trial.speedup), ...look}, tip);
  });
  fill(plot.node, {}, [inOrder && svg('polyline', {points: steps.join(' '), stroke: colour(2)}), marks]);
  return el('div', {class: 'card'}, el('h3', {}, title), plot.node);
}

// Names are spaced evenly, without what they all start with, such as "cub::BLOCK_LOAD_".
function parameterCard(entry, {label, macro, start}) {
  const value = trial => trial.parameters[macro] ?? start;
  const card = (number, scale) => trialCard(entry, `By ${label}`, macro, number, scale);
  const names = [...new Set(entry.trials.map(value))];
  if (names.every(Number.isFinite)) {
    return card(value, sweepScale(entry.trials, {number: value, label: trial => String(value(trial))}));
  }
  const texts = names.sort(naturally).map(String);
  const starts = [...texts[0].matchAll(/::|_/g)].map(({index, 0: sign}) => texts[0].slice(0, index + sign.length));
  const shared = starts.findLast(head => texts.every(text => text.startsWith(head) && text !== head)) ?? '';
  const room = Math.max(Math.floor(56 / names.length) - 1, 6);
  return card(trial => names.indexOf(value(trial)), {
    at: place => (place + 0.5) / names.length,
    ticks: texts.map((text, i) => [i, shorten(text.slice(shared.length), room)]),
  });
}

const textTable = (headers, rows) => rows.length > 0 && tableCard(
  headers.map(header => el('th', {}, header)),
  el('tbody', {}, rows.map(row => el('tr', {}, row.map(cell => el('td', {}, cell))))));

function caseSection(entry) {
  const {trials, ranges, finalists, rows} = entry;
  trials.forEach((trial, i) => (trial.place = i + 1));
  const failures = [...groupBy(trials.filter(trial => trial.status !== 'ok'), trial => trial.status).values()];
  return el('section', {class: 'tuning'},
    el('h2', {}, entry.title), el('p', {}, el('b', {}, entry.conclusion)),
    el('p', {class: 'soft'}, `${entry.device}: ${entry.tally}. The dashed line is the baseline, and red ticks are failures.`),
    trials.length > 0 && el('div', {class: 'grid'},
      trialCard(entry, 'Speed-up by trial, and the best so far', 'trial', trial => trial.place,
                linearScale([0, Math.max(trials.length, 5)], ''), true),
      ranges.filter(range => range.start !== range.end).map(range => parameterCard(entry, range))),
    el('div', {class: 'grid'},
      textTable(['Finalist', 'Confirmed', 'Worst case'], finalists.map(trial =>
        [trial.variant, times(trial.speedup) || trial.reason, times(trial.worst_speedup)])),
      textTable(["The winner's rows", 'Weight', 'Speed-up'],
                rows.map((row, i) => [entry.row_labels[i], row.weight.toFixed(2), times(row.speedup)]))),
    textTable([`Failed (the first ${mostFailures} of a kind)`, 'Kind', 'Cause'],
              failures.flatMap(kind => kind.slice(0, mostFailures)).map(trial => [trial.variant, trial.status, trial.reason])));
}

document.title = 'gpubench tuning';
document.querySelector('nav').remove();
show('title', `Tuning of ${[...new Set(data.winners.map(entry => entry.source))].join(', ')}`);
show('charts', data.winners.map(caseSection));
