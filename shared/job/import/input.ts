import { isMap } from '../is-map.ts';

/**
 * A place in another tool's document. It remembers what was read, so that all the rest can be listed and nothing is
 * dropped by oversight.
 */
export class Input {
  readonly value: unknown;
  readonly path: string;
  readonly #children = new Map<string | number, Input>();
  #used = false;

  constructor(value: unknown, path = '') {
    this.value = value;
    this.path = path;
  }

  get given(): boolean {
    const { value } = this;
    if (typeof value === 'object' && value !== null) return Object.keys(value).length > 0;
    return value !== undefined && value !== null && value !== '';
  }

  #child(key: string | number, value: unknown): Input {
    const step = typeof key === 'number' ? `[${key}]` : `${this.path && '.'}${key}`;
    return this.#children.getOrInsertComputed(key, () => new Input(value, this.path + step));
  }

  /** The first of these keys that has a value. */
  at(key: string, ...others: string[]): Input {
    const own = (name: string): unknown =>
      isMap(this.value) && Object.hasOwn(this.value, name) ? this.value[name] : undefined;
    const found = [key, ...others].find((name) => (own(name) ?? '') !== '') ?? key;
    return this.#child(found, own(found));
  }

  entries(): [string, Input][] {
    return isMap(this.value) ? Object.keys(this.value).map((key) => [key, this.at(key)]) : [];
  }

  /** A lone value counts as a list of one. */
  items(): Input[] {
    if (Array.isArray(this.value)) return this.value.map((item, at) => this.#child(at, item));
    return this.given ? [this] : [];
  }

  /** Counts this and all below it as dealt with. */
  use(): this {
    this.#used = true;
    return this;
  }

  ignore(...keys: string[]): void {
    for (const key of keys) this.at(key).use();
  }

  text(): string | undefined {
    const { value } = this;
    return this.given && (typeof value === 'string' || typeof value === 'boolean')
      ? String(this.use().value)
      : undefined;
  }

  texts(): string[] {
    return this.items().flatMap((item) => item.text() ?? []);
  }

  /** Whether the value is one of these words, in any case. Any other value stays unread. */
  is(...words: string[]): boolean {
    const text = typeof this.value === 'string' || typeof this.value === 'boolean' ? String(this.value) : '';
    const found = words.some((word) => word.toLowerCase() === text.trim().toLowerCase());
    if (found) this.use();
    return found;
  }

  #touched(): boolean {
    return this.#used || [...this.#children.values()].some((child) => child.#touched());
  }

  /** The paths of the values that nobody read. Values are left out, since any may be a secret. */
  unread(): string[] {
    if (this.#used || !this.given) return [];
    const children = Array.isArray(this.value) ? this.items() : this.entries().map(([, child]) => child);
    const inner = children.flatMap((child) => child.unread());
    const whole = children.length === 0 || (inner.length > 1 && this.path !== '' && !this.#touched());
    const label = isMap(this.value) ? (this.value.name ?? this.value.event ?? this.value.activity) : undefined;
    return whole ? [typeof label === 'string' ? `${this.path} (${label})` : this.path] : inner;
  }
}
