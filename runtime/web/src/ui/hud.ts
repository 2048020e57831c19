// This module mounts the runtime's own HUD. What scripts put on the screen is in scriptHud.ts.

import type { Game } from "../game";
import { mountCharacterHud } from "./characterHud";
import { mountFeedback } from "./feedback";
import { mountNameTags } from "./nameTags";
import { mountCompass, mountGauges } from "./vehicleHud";

export function mountHud(game: Game): void {
  mountGauges(game);
  mountCompass(game);
  mountFeedback(game);
  mountNameTags(game);
  mountCharacterHud(game);
}
