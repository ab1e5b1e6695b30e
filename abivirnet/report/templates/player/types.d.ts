// For `npm run check`. No page includes this file.

// From vendor/ and upload.html.
declare const MiniSearch: typeof import("minisearch").default;
declare function stemmer(word: string): string;
declare const MOST_BYTES: number;

type Spoken = { start: number; end: number; text: string };
type Original = Spoken & { confidence: number; thumbnail?: string; doubtful?: boolean; keywords?: string[] };
type Correction = Spoken & { checked: boolean; deleted: boolean; original: Original };
type Source = { name: string; key: string; url: string; unplayable?: string; has_failed_copy?: boolean };
type Entry = Source & { cues: Original[] };
type Video = Source & { cues: Cue[]; storageFolder: string; seconds?: number; isTooLarge?: boolean };
type Answer = { cues: Original[]; warnings: string[]; unplayable?: string };
type Wanted = { time: number; play: boolean };
type Scores = Map<Cue, number>;
type CueHandler = (cue: Cue) => void;

type Field = "text" | "start" | "end";
type Controls = Record<Field, HTMLInputElement | HTMLTextAreaElement> &
  Record<"cancel" | "delete" | "discard", HTMLButtonElement>;
type Editor = HTMLFormElement & { elements: Controls };
type Templates = { cue: HTMLLIElement; editor: Editor };
type Elements = Record<keyof Templates, HTMLTemplateElement> &
  Record<"search" | "upload", HTMLInputElement> &
  Record<"order", HTMLSelectElement> &
  Record<"done", HTMLProgressElement> &
  Record<"stop", HTMLButtonElement> &
  Record<"copy-link" | "earlier" | "later" | `download-${"vtt" | "srt" | "all" | "checked"}`, HTMLButtonElement> &
  Record<"blank" | "cues" | "fault" | "found" | "lost" | "now" | "page" | "pages" | "playing", HTMLElement> &
  Record<"progress" | "related-words" | "remarks" | "subtitled" | "unreadable" | "unsaved" | "working", HTMLElement>;

interface Document {
  getElementById<Id extends keyof Elements>(id: Id): Elements[Id];
}
