// The connection is the WebSocket to the server. It reconnects by itself whenever it drops.

import { PROTOCOL_VERSION, readSnapshot } from "./generated";
import { forgetSession, loadIdentity } from "./identity";
import { type Input, writeInput } from "./input";
import type { DesignAction, DesignFields, DesignReply, FromServer, Snapshot } from "./messages";
import { Reader } from "./reader";

/** The server closes with this code when it refuses the client. */
const CLOSE_REFUSED = 4000;
/** The server closes with this code when another connection has taken over the session. */
const CLOSE_REPLACED = 4001;
/** The client uses this code itself when the server has gone silent. */
const CLOSE_TIMED_OUT = 0;

/** The delay before reconnecting doubles after each failure, from the first value up to the maximum. */
const FIRST_RETRY_DELAY_MS = 200;
const MAX_RETRY_DELAY_MS = 3000;
/** The connection counts as lost when no message has arrived for this long. */
const SILENCE_TIMEOUT_MS = 8000;

interface Events extends FromServer {
  snapshot: Snapshot;
  /** `refusal` is the server's reason if it refused the client. The client does not reconnect in that case. */
  closed: { refusal: string | undefined };
}

type Reply = FromServer["reply"];

export class Connection {
  private socket: WebSocket | undefined;
  private readonly listeners = new Map<string, ((event: never) => void)[]>();
  /** This map holds the callback of each unanswered `design` request, by the request's id. */
  private readonly pendingRequests = new Map<number, (reply: Reply) => void>();
  private lastRequestId = 0;
  /** This string holds the bytes of the last input that was sent, joined so that they are easy to compare. */
  private lastSentInput = "";
  private retryDelayMs = FIRST_RETRY_DELAY_MS;
  /** This timer is the silence timeout while there is a socket, and the retry delay while there is none. */
  private timer = 0;

  constructor() {
    this.on("welcome", () => {
      this.retryDelayMs = FIRST_RETRY_DELAY_MS;
    });
    this.on("joined", () => {
      this.lastSentInput = "";
    });
    this.on("reply", (reply) => this.handleReply(reply));
  }

  /** Adds a listener for one type of event. Listeners are called in the order in which they were added. */
  on<K extends keyof Events>(type: K, listener: (event: Events[K]) => unknown): void {
    // The list is copied, so that a listener that is added during an event does not receive that event.
    const existing = this.listeners.get(type) ?? [];
    this.listeners.set(type, [...existing, listener]);
  }

  /** Closes any earlier socket, and connects. */
  open(): void {
    this.closeSocket();
    const url = new URL("socket", location.href.replace(/^http/, "ws"));
    const socket = new WebSocket(url);
    this.socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(JSON.stringify({ type: "hello", version: PROTOCOL_VERSION, ...loadIdentity() }));
    socket.onclose = ({ code, reason }) => this.handleClose(code, reason);
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => this.handleMessage(data);
    this.restartSilenceTimeout();
  }

  /** Sends an input if it differs from the last one. The server keeps an input until it is replaced. */
  sendInput(input: Input): void {
    const bytes = writeInput(input);
    const joinedBytes = bytes.join();
    if (joinedBytes === this.lastSentInput) return;
    const wasSent = this.send(bytes);
    if (wasSent) this.lastSentInput = joinedBytes;
  }

  command(line: string): void {
    this.send(JSON.stringify({ type: "command", line }));
  }

  /** Sends a designer's request. If the server refuses it, the promise rejects with the server's reason. */
  design<Action extends DesignAction>(action: Action, fields: DesignFields<Action>): Promise<DesignReply<Action>> {
    this.lastRequestId += 1;
    const id = this.lastRequestId;
    return new Promise((resolve, reject) => {
      const wasSent = this.send(JSON.stringify({ type: "design", id, request: { action, ...fields } }));
      if (!wasSent) {
        reject(new Error("there is no connection"));
        return;
      }
      this.pendingRequests.set(id, ({ ok, value }) => {
        if (ok) resolve(value as DesignReply<Action>);
        else reject(new Error(String(value)));
      });
    });
  }

  /** Sends data if the socket is open, and returns whether it was. */
  private send(data: string | Uint8Array<ArrayBuffer>): boolean {
    if (this.socket?.readyState !== WebSocket.OPEN) return false;
    this.socket.send(data);
    return true;
  }

  private emit(type: string, event: unknown): void {
    const listeners = this.listeners.get(type) ?? [];
    for (const listener of listeners) listener(event as never);
  }

  private handleMessage(data: string | ArrayBuffer): void {
    this.restartSilenceTimeout();
    if (typeof data === "string") {
      const message = JSON.parse(data) as { type: string };
      this.emit(message.type, message);
    } else {
      this.emit("snapshot", readSnapshot(new Reader(new Uint8Array(data))));
    }
  }

  private handleReply(reply: Reply): void {
    const callback = this.pendingRequests.get(reply.id);
    if (callback) callback(reply);
    this.pendingRequests.delete(reply.id);
  }

  private handleClose(code: number, reason: string): void {
    this.closeSocket();
    const wasRefused = code === CLOSE_REFUSED;
    this.emit("closed", { refusal: wasRefused ? reason : undefined });
    // A duplicate of this tab has taken over its player, so this tab rejoins as a new player.
    if (code === CLOSE_REPLACED) forgetSession();
    if (!wasRefused) this.timer = window.setTimeout(() => this.open(), this.retryDelayMs);
    this.retryDelayMs = Math.min(this.retryDelayMs * 2, MAX_RETRY_DELAY_MS);
  }

  private restartSilenceTimeout(): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.handleClose(CLOSE_TIMED_OUT, ""), SILENCE_TIMEOUT_MS);
  }

  /** Closes the socket without a `closed` event, and fails every request that still waits for a reply. */
  private closeSocket(): void {
    clearTimeout(this.timer);
    if (this.socket) {
      this.socket.onmessage = null;
      this.socket.onclose = null;
      this.socket.close();
    }
    this.socket = undefined;
    for (const [id, callback] of this.pendingRequests) {
      callback({ type: "reply", id, ok: false, value: "the connection dropped" });
    }
    this.pendingRequests.clear();
  }
}
