/** The code editor. Each language keeps its own undo history. */

import { indentWithTab, isolateHistory } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { python } from "@codemirror/lang-python";
import { HighlightStyle, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorState, Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";

/** @import {Language} from "./types" */

const LANGUAGE_EXTENSIONS = {
  python: [python(), indentUnit.of("    ")],
  javascript: [javascript(), indentUnit.of("  ")],
};

const HIGHLIGHT_STYLE = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--gradient-positive)" },
  { tag: [tags.string, tags.special(tags.string)], color: "var(--gradient-negative)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--positive)" },
  { tag: tags.comment, color: "var(--muted)" },
  {
    tag: tags.function(tags.definition(tags.variableName)),
    color: "var(--accent)",
    fontWeight: 700,
  },
]);

export class Editor {
  #view;
  #extensions;
  /** @type {Language | undefined} */
  #language;
  /** @type {Map<Language, EditorState>} */
  #hiddenStates = new Map();
  /** @type {IntersectionObserver | undefined} */
  #visibilityObserver;

  /**
   * @param {HTMLElement} parent
   * @param {{onChange: (source: string) => void, onSubmit: () => void}} listeners
   */
  constructor(parent, { onChange, onSubmit }) {
    this.#view = new EditorView({ parent });
    this.#extensions = [
      basicSetup,
      keymap.of([indentWithTab]),
      Prec.highest(keymap.of([{ key: "Mod-Enter", run: () => (onSubmit(), true) }])),
      syntaxHighlighting(HIGHLIGHT_STYLE),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({
        "aria-label": "Your program",
        "aria-describedby": "editor-keys",
        tabindex: "0",
      }),
      EditorView.updateListener.of((update) => update.docChanged && onChange(this.source)),
    ];
  }

  get source() {
    return this.#view.state.doc.toString();
  }

  /**
   * Show `source`. If it replaces other text of the same language, Undo brings that back.
   * @param {Language} language
   * @param {string} source
   */
  show(language, source) {
    if (language !== this.#language) {
      if (this.#language) this.#hiddenStates.set(this.#language, this.#view.state);
      this.#language = language;
      const extensions = [this.#extensions, LANGUAGE_EXTENSIONS[language]];
      this.#view.setState(
        this.#hiddenStates.get(language) ?? EditorState.create({ doc: source, extensions }),
      );
    }
    if (source === this.source) return;
    this.#view.dispatch({
      changes: { from: 0, to: this.#view.state.doc.length, insert: source },
      annotations: isolateHistory.of("full"),
    });
  }

  /**
   * Scroll to the function that the starter has for `stage`, if its comment is still there.
   * @param {number} stage
   */
  revealStage(stage) {
    const { doc } = this.#view.state;
    const offset = this.source.search(new RegExp(`Stage ${stage}\\b`));
    if (offset < 0) return;
    const line = doc.lineAt(offset);
    this.#view.dispatch({ selection: { anchor: line.to } });
    // CodeMirror measures lines only while it is on the screen, which on a phone may be later.
    this.#visibilityObserver?.disconnect();
    this.#visibilityObserver = new IntersectionObserver((entries, observer) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      this.#scrollToOffset(doc.line(Math.max(line.number - 2, 1)).from);
    });
    this.#visibilityObserver.observe(this.#view.dom);
  }

  /**
   * Unlike `scrollIntoView`, this leaves the page where it is. It repeats, because a line's height
   * is an estimate until the line has been rendered.
   * @param {number} offset
   */
  #scrollToOffset(offset, repeatCount = 3) {
    this.#view.requestMeasure({
      read: (view) => view.lineBlockAt(Math.min(offset, view.state.doc.length)).top,
      write: (scrollTop, view) => {
        view.scrollDOM.scrollTop = scrollTop;
        if (repeatCount) requestAnimationFrame(() => this.#scrollToOffset(offset, repeatCount - 1));
      },
    });
  }
}
