// This module arranges the generated types of the protocol in the ways that the client uses them.

import type { Design, Replies, SceneElement, Status, ToClient } from "./generated";

export type * from "./generated";

export type Triple = [number, number, number];

/** These fields say where an element is, and how large it is. */
export type Placed = Pick<SceneElement, "index" | "id" | "kind" | "position" | "scale"> & {
  rotation?: SceneElement["rotation"] | null;
};

export type CommandList = Status["commands"];

/** This type has what the server says, by the message's `type`. */
export type FromServer = { [Message in ToClient as Message["type"]]: Message };

export type DesignAction = Design["action"];

/** This type has the fields of a designer's request, besides its action. */
export type DesignFields<Action extends DesignAction> = Omit<Extract<Design, { action: Action }>, "action">;

/** This type is the value of the reply to a designer's request. */
export type DesignReply<Action extends DesignAction> = Action extends keyof Replies ? Replies[Action] : null;
