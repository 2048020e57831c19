// The socket, which opens again by itself whenever it drops.

import { forgetSession, identity } from "./identity";
import { type Input, writeInput } from "./input";
import { type Design, type FromServer, PROTOCOL_VERSION } from "./messages";
import { type Snapshot, readSnapshot } from "./snapshot";

const REFUSED = 4000;
const REPLACED = 4001;
/** In milliseconds: the first and the longest wait before another try, and the silence that means a dead line. */
const FIRST_RETRY = 200;
const LAST_RETRY = 3000;
const SILENCE = 8000;

interface Events extends FromServer {
  snapshot: Snapshot;
  /** With a reason, it does not try again. */
  closed: { refusal: string | undefined };
}

export class Connection {
  private socket: WebSocket | undefined;
  private readonly listeners = new Map<string, ((event: never) => void)[]>();
  private readonly asked = new Map<number, (reply: FromServer["reply"]) => void>();
  private lastId = 0;
  private lastInput = "";
  private retry = FIRST_RETRY;
  private watchdog = 0;

  constructor() {
    this.on("welcome", () => (this.retry = FIRST_RETRY));
    this.on("joined", () => (this.lastInput = ""));
    this.on("reply", (reply) => {
      this.asked.get(reply.id)?.(reply);
      this.asked.delete(reply.id);
    });
  }

  on<K extends keyof Events>(type: K, listener: (event: Events[K]) => unknown): void {
    this.listeners.set(type, [...(this.listeners.get(type) ?? []), listener]);
  }

  private emit(type: string, event: unknown): void {
    for (const listener of this.listeners.get(type) ?? []) listener(event as never);
  }

  /** Connects, and lets go of any earlier socket. */
  open(): void {
    this.abandon();
    const socket = (this.socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws"))));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(JSON.stringify({ type: "hello", version: PROTOCOL_VERSION, ...identity() }));
    socket.onclose = ({ code, reason }) => this.lost(code, reason);
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      this.expectNews();
      if (typeof data === "string") {
        const message = JSON.parse(data) as { type: string };
        this.emit(message.type, message);
      } else {
        this.emit("snapshot", readSnapshot(data));
      }
    };
    this.expectNews();
  }

  private expectNews(): void {
    clearTimeout(this.watchdog);
    this.watchdog = window.setTimeout(() => this.lost(0, ""), SILENCE);
  }

  private abandon(): void {
    clearTimeout(this.watchdog);
    if (this.socket) {
      this.socket.onclose = this.socket.onmessage = null;
      this.socket.close();
    }
    this.socket = undefined;
    for (const [id, answer] of this.asked) answer({ id, ok: false, value: "the connection dropped" });
    this.asked.clear();
  }

  private lost(code: number, reason: string): void {
    this.abandon();
    this.emit("closed", { refusal: code === REFUSED ? reason : undefined });
    // A duplicated tab has taken this one's player, so this one becomes another.
    if (code === REPLACED) forgetSession();
    if (code !== REFUSED) this.watchdog = window.setTimeout(() => this.open(), this.retry);
    this.retry = Math.min(this.retry * 2, LAST_RETRY);
  }

  private send(data: string | Uint8Array<ArrayBuffer>): boolean {
    if (this.socket?.readyState !== WebSocket.OPEN) return false;
    this.socket.send(data);
    return true;
  }

  /** An input holds on the server until it is replaced, so only changes are sent. */
  sendInput(input: Input): void {
    const bytes = writeInput(input);
    if (bytes.join() !== this.lastInput && this.send(bytes)) this.lastInput = bytes.join();
  }

  command(line: string): void {
    this.send(JSON.stringify({ type: "command", line }));
  }

  /** Asks for something that needs the designer's token. A refusal rejects with its reason. */
  design<K extends keyof Design>(action: K, fields: Design[K][0]): Promise<Design[K][1]> {
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      if (this.send(JSON.stringify({ type: "design", id, request: { action, ...fields } }))) {
        this.asked.set(id, ({ ok, value }) => (ok ? resolve(value) : reject(new Error(String(value)))));
      } else {
        reject(new Error("there is no connection"));
      }
    });
  }
}
