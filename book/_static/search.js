// Rank the sections that companion/publishing/search.py lists, and show the best.
// `Stemmer` and `stopwords` are Sphinx's, from language_data.js.
function startSearch(sections) {
  const stemmer = new Stemmer();
  const known = new Map();
  const WORD = /[\p{L}\p{N}]+/gu;
  const ASKING = ["what", "how", "why", "do", "does", "i", "my", "an"];

  // The root of a word, the same in British and in American spelling.
  function stem(word) {
    if (!known.has(word)) {
      const british = word.toLowerCase().replace(/iz(?=[aei])/, "is")
        .replace("centered", "centred").replace("center", "centre");
      known.set(word, stemmer.stemWord(british));
    }
    return known.get(word);
  }
  const words = (text) => text.match(WORD) ?? [];
  const isFiller = (word) => [stopwords, ASKING].some((s) => s.includes(word.toLowerCase()));
  const telling = (text) => words(text).filter((word) => !isFiller(word)).map(stem);
  // "R-hat" also counts as "rhat", and "warm-up" as "warmup".
  const joined = (text) => (text.match(/\p{L}+-\p{L}+/gu) ?? []).map((w) => w.replace("-", ""));

  function tally(text) {
    const counts = new Map();
    for (const root of [...words(text), ...joined(text)].map(stem)) {
      counts.set(root, (counts.get(root) ?? 0) + 1);
    }
    return counts;
  }
  for (const section of sections) {
    const prose = section.prose.join(" ");
    section.length = words(prose).length;
    section.fields = [
      [tally(prose), 1],
      [tally(section.code), 0.2],
      [tally(section.page), 0.5],
      [tally(section.terms.join(" ")), 2],
      [tally(section.heading), 4],
      [tally(section.explains.join(" ")), 4],
    ];
  }
  const vocabulary = [...new Set(known.values())];
  const meanLength = sections.reduce((sum, s) => sum + s.length, 0) / sections.length;

  // A word that the book lacks stands for those that begin with it.
  const meanings = (root) =>
    vocabulary.includes(root) ? [root] : vocabulary.filter((other) => other.startsWith(root));

  function count(section, roots) {
    let total = 0;
    for (const [counts, weight] of section.fields) {
      for (const root of roots) total += weight * (counts.get(root) ?? 0);
    }
    return total;
  }

  // Is this very phrase what the section is about?
  function standing(section, query) {
    const same = (text) => [text, text.replaceAll("-", "")].some(
      (form) => telling(form).join() === telling(query).join(),
    );
    if (section.explains.some(same)) return 8;
    if (same(section.heading)) return 4;
    return section.terms.some(same) ? 2 : 1;
  }

  // A chapter explains a word. The catalogue of mistakes only uses it, again and again.
  function teaching({ url }) {
    if (/^reference\/mistakes/.test(url)) return 0.7;
    return /^chapters/.test(url) && !/#(summary|practice)$/.test(url) ? 1.3 : 1;
  }

  // Okapi BM25, among the sections that have the most of the query's words.
  function rank(query, wanted) {
    const counts = sections.map((section) => wanted.map((roots) => count(section, roots)));
    const rarity = wanted.map((_, k) =>
      Math.log(1 + sections.length / (1 + counts.filter((row) => row[k]).length)));
    const found = sections.map((section, i) => {
      const damping = 2 * (0.7 + (0.3 * section.length) / meanLength);
      const score = counts[i].reduce((sum, n, k) => sum + (rarity[k] * n) / (n + damping), 0);
      const matched = counts[i].filter(Boolean).length;
      return { section, matched, score: score * standing(section, query) * teaching(section) };
    });
    const most = Math.max(1, ...found.map((hit) => hit.matched));
    return found.filter((hit) => hit.matched === most).sort((a, b) => b.score - a.score);
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // The sentence that says most about the query, and the next, with its words marked.
  function excerpt(section, wanted) {
    const isWanted = (word) => wanted.some((roots) => roots.includes(stem(word)));
    const defined = section.terms.filter((term) => words(term).some(isWanted));
    const sentences = section.prose.flatMap((text) => text.split(/(?<=[.?!])\s+(?=\p{Lu})/u));
    const worth = sentences.map((text) =>
      new Set(words(text).filter(isWanted).map(stem)).size
      + defined.some((term) => text.includes(term)) / 2);
    const best = Math.max(0, worth.indexOf(Math.max(...worth)));
    let text = sentences.slice(best, best + 2).join(" ");
    if (text.length > 320) text = text.slice(0, 320).replace(/\s+\S*$/, " …");
    return text.split(/([\p{L}\p{N}]+)/u).map((part, i) =>
      i % 2 && isWanted(part) ? element("mark", {}, part) : part);
  }

  function show(query) {
    const asked = telling(query).length ? telling(query) : words(query).map(stem);
    const wanted = [...new Set(asked)].map(meanings);
    const hits = rank(query, wanted);
    const items = hits.slice(0, 40).map(({ section }) => element("li", {},
      element("a", { href: section.url }, section.heading),
      element("span", { className: "page" }, section.page === section.heading ? "" : section.page),
      element("p", {}, ...excerpt(section, wanted)),
    ));
    let summary = hits.length === 1 ? "One section" : `${hits.length} sections`;
    if (hits.length > items.length) summary = `The best ${items.length} of ${summary}`;
    if (hits[0]?.matched < wanted.length) summary += ", with only some of your words";
    if (!hits.length) summary = `Nothing in the book matches “${query}”`;
    document.getElementById("search-results").replaceChildren(
      element("p", { role: "status" }, `${summary}.`),
      element("ul", { className: "search" }, ...items),
    );
  }

  const field = document.querySelector(".bd-search-container input");
  field.value = new URLSearchParams(location.search).get("q") ?? "";
  if (field.value.trim()) show(field.value);
  else field.focus();
}
