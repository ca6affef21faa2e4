"""Work that joins labels to the engine, reports progress and can be cancelled."""
