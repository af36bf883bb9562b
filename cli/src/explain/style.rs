//! The page's style sheet, in light and dark.

pub const SHEET: &str = "
:root {
  color-scheme: light dark;
  --text: #1f2328; --faint: #656d76; --page: #f6f8fa; --card: #fff; --rule: #d0d7de;
  --green: #1a7f37; --blue: #0969da; --amber: #9a6700; --red: #cf222e; --purple: #8250df;
}
@media (prefers-color-scheme: dark) {
  :root {
    --text: #e6edf3; --faint: #9198a1; --page: #0d1117; --card: #161b22; --rule: #3d444d;
    --green: #3fb950; --blue: #58a6ff; --amber: #d29922; --red: #ff7b72; --purple: #bc8cff;
  }
}
body {
  font: 15px/1.5 system-ui, sans-serif; color: var(--text); background: var(--page);
  max-width: 90rem; margin: 0 auto; padding: 1rem 1.5rem; overflow-wrap: anywhere;
}
a { color: var(--blue); }
h1 { font-size: 1.5rem; margin: .5rem 0; }
h2 { font-size: 1.1rem; margin: 0; }
h3 { font-size: .75rem; text-transform: uppercase; color: var(--faint); margin: 1rem 0 .3rem; }
p { margin: .3rem 0; }
code, pre { font-family: ui-monospace, monospace; font-size: .88em; }
pre {
  background: var(--page); border-radius: 6px; padding: .7rem; margin: 0; tab-size: 4;
  white-space: pre-wrap; overflow: auto; max-height: 44rem;
}
.line { display: flex; }
.indent { white-space: pre; }
.line > :last-child { padding-left: 4ch; text-indent: -4ch; }
section {
  background: var(--card); border: 1px solid var(--rule); border-radius: 8px;
  padding: 1rem 1.2rem; margin: 1.2rem 0;
}
.definitions { position: absolute; }
.summary, .place, .comment, figcaption, .legend { color: var(--faint); font-weight: normal; }
.index { margin-top: .8rem; overflow-wrap: normal; }
.index td { padding: .1rem 1rem .1rem 0; vertical-align: top; }
.badge {
  font-size: .78rem; font-weight: 600; border: 1px solid; border-radius: 1em; padding: .05em .6em;
  white-space: nowrap;
}
.optimized, .done, .advice { color: var(--green); }
.unchanged { color: var(--faint); }
.rejected { color: var(--amber); }
.obstacle, .refusal { color: var(--red); }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(30rem, 100%), 1fr)); gap: 0 1rem; }
.number { flex: 0 0 3em; color: var(--faint); user-select: none; }
.notes { margin: .7rem 0 0; padding-left: 1.2rem; }
.tree, .tree ul, .legend { list-style: none; margin: 0; padding: 0; }
.tree ul { margin-left: .5rem; padding-left: .9rem; border-left: 1px solid var(--rule); }
.kind { font-size: .8rem; font-weight: 600; color: var(--faint); }
.kind.tile, .kind.bisect, .kind.peel { color: var(--blue); }
.kind.vectors { color: var(--green); }
.kind.threads { color: var(--red); }
.kind.pack { color: var(--purple); }
.planes { display: flex; flex-wrap: wrap; gap: 1rem 2rem; overflow-x: auto; }
figure { margin: 0; }
figcaption { font-size: .85rem; margin-left: 42px; max-width: 21rem; }
.legend { font-size: .85rem; margin-top: .8rem; }
svg text, circle, marker path { fill: currentColor; }
.axis { font: 600 13px ui-monospace, monospace; }
.tick { font-size: 10px; text-anchor: middle; color: var(--faint); }
.arrow { fill: none; stroke: currentColor; stroke-width: 1; opacity: .28; }
.sample .arrow, .instance:hover .arrow { stroke-width: 1.7; opacity: 1; }
circle { stroke: transparent; stroke-width: 8; }
.flow { color: var(--blue); }
.anti { color: var(--amber); }
.output { color: var(--faint); }
.s0 { color: var(--text); }
.s1 { color: var(--red); }
.s2 { color: var(--green); }
.s3 { color: var(--purple); }
rect { opacity: .17; shape-rendering: crispEdges; }
.shade0 { fill: var(--blue); }
.shade1 { fill: var(--amber); }
.shade2 { fill: var(--green); }
.shade3 { fill: var(--red); }
";
