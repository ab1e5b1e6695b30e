// For `npm run check`. No page includes this file.

// From vendor/.
declare const MiniSearch: typeof import("minisearch").default;
declare function stemmer(word: string): string;

type Spoken = { start: number; end: number; text: string };
type Correction = Spoken & { checked: boolean; deleted: boolean; saved: string[] };
type Original = Spoken & { confidence: number; thumbnail?: string; doubtful?: boolean; keywords?: string[]; correction?: Correction };
type CorrectedCue = { video: string; key: string; original: Original; correction: Correction };
type Outcome = "saved" | "shortened" | "known" | "conflict" | "no video" | "past the end";
type Answer = { outcome: Outcome; correction?: Correction };
type CaptionRow = { video: string; start: number; end: number; caption: string };

type Source = { name: string; key: string; url: string; seconds: number; unplayable?: string; cues_before?: number; withdrawn?: string[] } &
  Partial<Record<"has_failed_copy" | "needs_copy" | "is_upload", boolean>>;
type Entry = Source & { cues: Original[] };
type Video = Source & { cues: Cue[]; isTooLarge?: boolean };
type Counts = { found: number | null; total: number; videos: number };
type Listing = Counts & { cues: Cue[]; why?: (cue: Cue) => string };
type ServedListing = Counts & { rows: { video: Source; cue: Original; by_looks: boolean }[]; checked: number; changes: number };
type Upload = { id: number; name: string; state: string; detail: string; share: number | null; video: string | null };

interface Collection {
  typingPause: number; // milliseconds before a search
  hasUnsavedWork: boolean;
  readonly checked: number;
  list(query: string, order: string, page: number): Promise<Listing>;
  videoNamed(name: string): Promise<Video | undefined>;
  load(video: Video): Promise<boolean>; // gives it all its cues and `cues_before`. False if it is gone
  take(entries: CorrectedCue[]): Promise<Answer[]>;
  corrections(): Promise<CorrectedCue[]>;
  captions(onlyChecked: boolean): Promise<CaptionRow[]>;
}

type Wanted = { time: number; play: boolean };
type Scores = Map<Cue, number>;
type CueHandler = (cue: Cue) => void;
type Saver = (cue: Cue, changes: Partial<Correction>, seen: Correction | null) => Promise<boolean>; // false on a conflict
type Actions = Record<string, () => unknown>;

type Field = "text" | "start" | "end";
type Controls = Record<Field, HTMLInputElement | HTMLTextAreaElement> &
  Record<"cancel" | "delete" | "discard", HTMLButtonElement>;
type Editor = HTMLFormElement & { elements: Controls };
type Templates = { cue: HTMLLIElement; editor: Editor; notice: HTMLElement };
type Elements = Record<keyof Templates, HTMLTemplateElement> &
  Record<"load-corrections" | "search" | "upload", HTMLInputElement> &
  Record<"order", HTMLSelectElement> &
  Record<"copy-link" | "earlier" | "later" | "remove" | "save-corrections", HTMLButtonElement> &
  Record<`download-${"vtt" | "srt" | "all" | "checked"}`, HTMLButtonElement> &
  Record<"blank" | "cues" | "fault" | "found" | "notices" | "now" | "page" | "pages" | "playing", HTMLElement> &
  Record<"related-words" | "subtitled" | "videos", HTMLElement>;

interface Document {
  getElementById<Id extends keyof Elements>(id: Id): Elements[Id];
}
